# @package _global_
# The whole GAN on any 60 stocks. Each ablation_* takes one thing away from this, or adds one.
defaults:
  - override /model: factor

data:
  path: ???
  dim: 60
  window: 252
trainer:
  max_steps: 3000
  allow_failed: true
