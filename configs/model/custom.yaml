# The GAN with parts of your own: set model.generator._target_, model.critic._target_ or both.
defaults:
  - factor
  - _self_

name: custom
batch_size: 32
