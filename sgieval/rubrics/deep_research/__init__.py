"""The `deep_research` rubric: the final answer, and the steps that lead to it."""
