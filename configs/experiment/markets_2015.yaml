# @package _global_
# Rebuilds checkpoints/markets_2015.safetensors: `markets` without the years that it is scored on.
defaults:
  - markets
  - _self_

data:  # three panels end in 2015
  holdout: [2016, 2016, null, null, 2016, 2016, 2016, 2016, 2016, 2016, 2016, 2016, null, 2016, 2016, 2016]
