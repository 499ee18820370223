"""Answers with a stated confidence, as in Humanity's Last Exam."""
