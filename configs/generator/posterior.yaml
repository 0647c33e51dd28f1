_target_: corrgan.Posterior
data:  # or corrgan.read_matrices, with a path; or corrgan.read_series, with no length
  _target_: corrgan.block_template
  sizes: [10, 10]
  within: 0.5
  between: 0.2
length: 100
