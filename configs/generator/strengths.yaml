_target_: corrgan.Strengths
matrix:  # or corrgan.read_matrices, with a path
  _target_: corrgan.hub_template
  sizes: [50, 30, 20]
  strongest: 0.7
  weakest: 0.3
  between: 0.1
window: 250
