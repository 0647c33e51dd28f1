"""What the models that learn from a population of matrices have in common."""
