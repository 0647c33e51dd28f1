"""`model=dcgan`: CorrGAN (Marti 2019), which treats a matrix as an image."""
