# CorrGAN's convolutions, which end in a tanh; the entries are then repaired.
builtin: dcgan
_target_: null  # with model=custom: your own class; add its arguments beside this
