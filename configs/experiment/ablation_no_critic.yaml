# @package _global_
# The losses on statistics alone.
defaults:
  - ablation
  - _self_

model:
  adversarial: 0.0
