"""The tools as a model calls them: their names, their arguments, and their results as text."""
