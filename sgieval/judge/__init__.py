"""The Grader, and the graph of judges behind it."""
