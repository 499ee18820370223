"""The `code_tests` rubric: the share of tests that a piece of code passes."""
