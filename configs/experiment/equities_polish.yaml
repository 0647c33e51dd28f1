# @package _global_
# The second stage: smaller steps, and more of them at the size where faults show most.
defaults:
  - equities

seed: 1
model:
  generator_rate: 5e-4
  critic_rate: 1.5e-3
  regime: 0.5
  shapes:
    - [80, 252, 0.26]
    - [200, 252, 0.46]
    - [20, 252, 0.04]
    - [40, 126, 0.10]
    - [80, 60, 0.06]
    - [80, 504, 0.05]
    - [80, 1000, 0.03]
trainer:
  max_steps: 7000
