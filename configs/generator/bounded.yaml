_target_: corrgan.Bounded
low: 0.1  # each a number, or a matrix with .nan for no bound
high: 0.6
dim: 30
eta: 1.0
