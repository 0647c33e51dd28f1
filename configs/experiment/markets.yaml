# @package _global_
# Rebuilds checkpoints/markets.safetensors; see its model card for the four panels, in this order.
defaults:
  - override /model: forecast

data:
  path: ???  # [SP500,BROAD,DOW,MULTI_ASSET]
model:
  cases: 20000
  shares: [0.28, 0.2, 0.27, 0.25]
trainer:
  max_steps: 8000
