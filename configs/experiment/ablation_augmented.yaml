# @package _global_
# A quarter of the critic's fakes come from a fitted classical generator.
defaults:
  - ablation
  - _self_

augment:
  generator: factor
