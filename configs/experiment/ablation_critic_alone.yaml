# @package _global_
# The adversarial loss alone.
defaults:
  - ablation
  - override /model/losses: critic
