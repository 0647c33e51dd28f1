# @package _global_
# Rebuilds checkpoints/fmri.safetensors. Set data.path to the 200 subjects of its model card.
defaults:
  - override /data: neural

seed: 1
data:
  path: ???
  estimator: oas
  holdout: 0.2
model:
  regime: 8.0
  edges: 150.0
  batch_size: 32
  generator_rate: 1.5e-3
trainer:
  max_steps: 3200
