_target_: corrgan.Generator.given
_args_:  # any generator
  - _target_: corrgan.Factor
    dim: 3
    factors: 5
    loading_mean: 0.5
mean: 0.3
entries: [[1, 0.6, .nan], [0.6, 1, .nan], [.nan, .nan, 1]]  # .nan is free
