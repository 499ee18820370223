"""What rubrics and judges can use."""
