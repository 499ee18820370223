"""Summaries and their statistics."""
