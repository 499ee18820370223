"""Grading files: readers, and the runner that resumes."""
