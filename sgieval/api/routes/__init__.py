"""The routes: single submissions, batches, and what an operator asks."""
