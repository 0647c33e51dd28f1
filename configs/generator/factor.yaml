_target_: corrgan.Factor
dim: 100
factors: 5
loading_mean: 0.0
noise: 1.0
