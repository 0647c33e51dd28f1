# @package _global_
# A tanh and a repair in place of the projection layer.
defaults:
  - ablation
  - override /model/generator: tanh
