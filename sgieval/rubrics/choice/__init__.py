"""Which of several options a response chooses."""
