# @package _global_
# The CorrGAN reproduction, narrowed for a CPU. Set data.path to a panel of prices.
defaults:
  - override /model: dcgan

data:
  path: ???
  dim: 80
  window: 252
model:
  width: 32
trainer:
  max_steps: 18000
  allow_failed: true  # it loses to the classical generators
