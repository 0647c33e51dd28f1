# @package _global_
# Rebuilds checkpoints/equities.safetensors; see its model card.
defaults:
  - override /model: factor

data:
  path: ???
  dim: 80
  window: 252
model:
  width: 96
  clusters: 96
  cache_size: 8192
  batch_size: 20
  generator_rate: 2e-3
  critic_rate: 2e-3
  regime: 1.0
  averaging: 0.003
  shapes:
    - [80, 252, 0.28]
    - [200, 252, 0.38]
    - [20, 252, 0.06]
    - [40, 126, 0.10]
    - [80, 60, 0.07]
    - [80, 504, 0.06]
    - [80, 1000, 0.05]
trainer:
  max_steps: 20000
