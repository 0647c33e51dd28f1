# @package _global_
# Rebuilds checkpoints/fmri.safetensors. Its model card describes the two files.
defaults:
  - override /data: neural
  - override /model: factor

seed: 1
data:
  path: ???
  covariates: ???
  estimator: oas
  holdout: 0.2
model:
  regime: 8.0
  edges: 150.0
  batch_size: 32
  generator_rate: 1.5e-3
trainer:
  max_steps: 3200
