"""A choice between two research plans, as in SciPIvot."""
