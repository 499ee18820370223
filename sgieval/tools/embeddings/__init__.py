"""Text as vectors, to compare by meaning."""
