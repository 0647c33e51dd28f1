_target_: corrgan.NoisyTemplate
template:  # or toeplitz_template, hub_template, nested_template
  _target_: corrgan.block_template
  sizes: [50, 30, 20]
  within: [0.7, 0.5, 0.4]
  between: 0.2
epsilon: 0.25
noise_dim: 25
