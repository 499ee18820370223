"""Rows from files, harnesses and trainers, and the runner that resumes."""
