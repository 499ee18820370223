"""What SGI-Bench's five rubrics share: its rows, its answer step and its leaderboard."""
