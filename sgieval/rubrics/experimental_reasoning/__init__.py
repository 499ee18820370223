"""The `experimental_reasoning` rubric: the option chosen, and the reasoning behind it."""
