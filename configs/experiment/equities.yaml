# @package _global_
# Rebuilds checkpoints/equities.safetensors; see its model card.
defaults:
  - override /model: factor
  - override /model/generator: roster

data:
  path: ???
  dim: 80
  window: 252
model:
  width: 96
  cache_size: 8192
  batch_size: 16
  generator_rate: 2e-3
  critic_rate: 2e-3
  adversarial: 2.0
  regime: 1.0
  likelihood: 200.0
  averaging: 0.003
  shapes:
    - [80, 252, 0.10]
    - [200, 252, 0.18]
    - [20, 252, 0.06]
    - [100, 60, 0.06]
    - [24, 60, 0.03]
    - [64, 88, 0.05]
    - [160, 126, 0.06]
    - [40, 126, 0.07]
    - [120, 178, 0.07]
    - [160, 356, 0.08]
    - [100, 504, 0.08]
    - [30, 504, 0.04]
    - [140, 710, 0.06]
    - [80, 1000, 0.06]
trainer:
  max_steps: 16300
