"""The pipeline that grades, and the graph of judges behind it."""
