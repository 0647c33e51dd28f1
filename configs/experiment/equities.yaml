# @package _global_
# The first of two stages that rebuild checkpoints/equities.safetensors; see its model card.
data:
  path: ???
  dim: 80
  window: 252
model:
  width: 96
  clusters: 96
  cache_size: 8192
  batch_size: 24
  regime: 0.0
  averaging: 0.003
  shapes:
    - [80, 252, 0.42]
    - [200, 252, 0.16]
    - [20, 252, 0.10]
    - [40, 126, 0.14]
    - [80, 60, 0.08]
    - [80, 504, 0.06]
    - [80, 1000, 0.04]
trainer:
  max_steps: 28000
