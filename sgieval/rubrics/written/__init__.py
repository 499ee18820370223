"""Rubrics that users write, in YAML or JSON."""
