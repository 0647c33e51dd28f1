_target_: corrgan.BetaVine
dim: 100
alpha: 50
beta: 50
min_eigenvalue: 0.0
