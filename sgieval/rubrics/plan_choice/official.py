"""SciPIvot's own reading of a reply, and its interval."""

import random
import re
from collections.abc import Sequence

_SEED, _RESAMPLES, _ENDS = 20261004, 10_000, (250, 9749)

# It takes the first, even in a think block, and reads the prompt's own "A or B" as A.
_FIELD = re.compile(r'"response"\s*:\s*"?([AB])(?![A-Za-z])')


def official_choice(reply: str) -> str | None:
    if reply.strip() in ("A", "B"):
        return reply.strip()
    field = _FIELD.search(reply)
    return field[1] if field else None


def bootstrap(cases: Sequence[float]) -> tuple[float, float]:
    """The draws are by position, so the cases must be in the order in which the runs first name them."""
    draw, count = random.Random(_SEED).randrange, len(cases)
    means = sorted(sum(cases[draw(count)] for _ in cases) / count for _ in range(_RESAMPLES))
    return means[_ENDS[0]], means[_ENDS[1]]
