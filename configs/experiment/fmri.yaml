# @package _global_
# Rebuilds checkpoints/fmri.safetensors. Set data.path to the 200 subjects of its model card.
defaults:
  - override /data: neural

data:
  path: ???
  estimator: oas
  holdout: 0.2
model:
  regime: 5.0
  edges: 80.0
  batch_size: 24
  generator_rate: 2e-3
trainer:
  max_steps: 4000
