"""Algebra on correlation matrices and stacks of them."""
