"""Summaries, their statistics, and the report."""
