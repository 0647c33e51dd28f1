"""A factor model of named variables in a fixed order."""
