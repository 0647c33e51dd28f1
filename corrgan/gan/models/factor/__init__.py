"""`model=factor`: what the anonymous and the labelled model have in common."""
