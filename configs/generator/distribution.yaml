_target_: corrgan.Distribution
dim: 100
target:  # any SciPy distribution, or a list of values
  _target_: scipy.stats.beta
  a: 2
  b: 5
tolerance: 0.01
strengths: null  # or each row's sum, without the diagonal
