"""Is a matrix beyond chance? Null models, and the test against them."""
