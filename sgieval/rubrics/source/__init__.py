"""Reading Python from a response, and running it."""
