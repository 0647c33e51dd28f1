_target_: corrgan.RandomVectors
dim: 100
rank: 25
shift: 0.0
