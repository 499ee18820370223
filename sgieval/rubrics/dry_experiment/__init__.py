"""The `dry_experiment` rubric: splice the answer into the program, run it, and compare what it prints."""
