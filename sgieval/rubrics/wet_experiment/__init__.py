"""The `wet_experiment` rubric: parse, align, compare, combine."""
