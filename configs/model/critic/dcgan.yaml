# CorrGAN's two convolutions on the matrix as an image.
builtin: dcgan
_target_: null  # with model=custom: your own class; add its arguments beside this
