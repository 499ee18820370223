"""Comparing a response with a rival."""
