"""What runs in the sandbox: the tests in one process and the submission in another. Imports are relative."""
