"""Novelty alone, as a reward for training."""
