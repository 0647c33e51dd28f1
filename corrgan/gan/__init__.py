"""The learned generators: the only package that imports torch."""
