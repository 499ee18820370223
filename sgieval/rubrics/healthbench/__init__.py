"""Rows that bring their own list of criteria with points, as HealthBench does."""
