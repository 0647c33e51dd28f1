_target_: corrgan.Moments
dim: 100
mean: 0.3
std: 0.1
min_eigenvalue: 0.0
