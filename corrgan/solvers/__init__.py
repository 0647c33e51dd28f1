"""What moves a matrix onto targets."""
