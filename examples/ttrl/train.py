"""Test-time reinforcement learning on research ideas: GRPO, with novelty as the reward and no labels.

pip install trl .
python examples/ttrl/train.py [--model NAME] [--steps N] [--server URL]
"""

import argparse
from pathlib import Path

from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from sgieval.integrations.trl import reward

INSTRUCTION = "Think inside <think></think>. Then give one concrete research idea inside <answer></answer>."

parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=5)
parser.add_argument("--server", help="Grade on this sgieval server, and not in this process.")
parser.add_argument("--output", default="ttrl-output")
options = parser.parse_args()


def with_prompt(task):
    """As in SGI-Bench, the model is shown the work that it has to go beyond."""
    text = "\n".join([task["question"], "Known work:", *task["related_work"], INSTRUCTION])
    return {"prompt": [{"role": "user", "content": text}]}


# The reward reads each task's `question` and `related_work`. With SGIEVAL_SEARCH set, more is retrieved.
tasks = Dataset.from_json(str(Path(__file__).with_name("tasks.jsonl"))).map(with_prompt)

GRPOTrainer(
    model=options.model,
    train_dataset=tasks,
    # The paper's own novelty reward is official="novelty_reward". Off-topic text earns that one.
    reward_funcs=[
        reward("novelty", server=options.server, on_unscored="raise"),
        reward("novelty", server=options.server, on_unscored="raise", official="format_reward"),
    ],
    args=GRPOConfig(
        output_dir=options.output,
        max_steps=options.steps,
        num_generations=8,
        per_device_train_batch_size=8,
        max_completion_length=128,
        learning_rate=1e-5,
        bf16=False,
        logging_steps=1,
        log_completions=True,
        num_completions_to_print=0,  # They are saved in the output folder.
        report_to="none",
    ),
).train()
