"""The routes: single submissions, batches, a trainer's rewards, and what an operator asks."""
