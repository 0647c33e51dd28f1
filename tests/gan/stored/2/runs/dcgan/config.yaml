out: runs/dcgan
init: null
resume: false
seed: 0
data:
  path: matrices.npy
  kind: matrices
  dim: null
  holdout: null
  covariates: null
  key: null
  layout: null
  decimal: null
model:
  name: dcgan
  generator_rate: 0.0001
  averaging: 1.0
  width: 4
  window: 40
  batch_size: 64
  cache_size: null
  critic_rate: 0.0001
trainer:
  max_time: null
  max_steps: 3
  accelerator: auto
  progress_bar: true
  allow_failed: false
  threads: null
  save_seconds: 30.0
  devices: 1
  num_nodes: 1
logger:
  name: none
augment:
  generator: null
  share: 0.25
