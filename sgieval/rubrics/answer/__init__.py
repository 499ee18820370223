"""The `answer` rubric: is the final answer equivalent to the reference?"""
