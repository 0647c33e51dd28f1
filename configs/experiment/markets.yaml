# @package _global_
# Rebuilds checkpoints/markets.safetensors; its model card lists the 16 panels, in this order.
defaults:
  - override /model: forecast

data:
  path: ???
model:
  cases: 20000
  shares: [6, 5, 3, 6, 13, 10, 6, 8, 3, 11, 7, 7, 3, 3, 5, 4]
trainer:
  max_steps: 6000
