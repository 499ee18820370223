"""TTRL's rewards, from SGI-Bench's paper. Off-topic text earns its novelty reward."""

from collections.abc import Sequence

from sgieval.tools.embeddings.meanings import Meanings

RELATED_WORKS = 4
_REWARDED_ABOVE = 5


def format_reward(output: str) -> int:
    """`<think>...</think>` and then `<answer>...</answer>`, with nothing else but white space."""
    thought, closed, rest = output.strip().partition("</think>")
    rest = rest.lstrip()
    has_answer = rest.startswith("<answer>") and rest.endswith("</answer>")
    return int(thought.startswith("<think>") and bool(closed) and has_answer)


def rewards(output: str, answer: str, works: Sequence[str], minilm: Meanings) -> dict[str, float | None]:
    form = format_reward(output)
    if not works:
        return {"format_reward": form, "innovation": None, "novelty_reward": None, "reward": None}
    innovation = min(10.0, max(0.0, 10 * (1 - float(minilm.between([answer], works).mean()))))
    novel = int(innovation > _REWARDED_ABOVE)
    return {
        "format_reward": form,
        "innovation": round(innovation, 4),
        "novelty_reward": novel,
        "reward": form + novel,
    }
