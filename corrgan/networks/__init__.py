"""What all trained models share: their layers, their files, and how they are drawn from."""
