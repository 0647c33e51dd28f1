out: runs/labelled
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
  name: factor
  generator_rate: 0.003
  averaging: 0.01
  width: 4
  window: 40
  batch_size: 16
  cache_size: null
  critic_rate: 0.003
  shapes: null
  clusters: 64
  penalty: 0.1
  pairing: 1.0
  regime: 3.0
  edges: 40.0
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
