"""The GAN: its generators, critics and losses, and the module that trains them."""
