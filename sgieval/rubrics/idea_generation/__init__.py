"""Research ideas, with their implementation graphs."""
