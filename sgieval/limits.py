"""How much input is taken. Each limit is far above real use; docs/settings.md lists them."""

MAX_ROW_BYTES = 64 * 2**20
"""One row of a file, one request body, or one attachment."""

MAX_RESPONSE_CHARS = 10_000_000
"""About twenty times the longest output of a current model."""

MAX_REFERENCE_CHARS = 1_000_000

MAX_NESTING = 64
"""Levels of lists and objects in a submission. Python's own recursion fails near 1,000."""
