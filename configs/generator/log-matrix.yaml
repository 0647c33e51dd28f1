_target_: corrgan.LogMatrix
dim: 100
loc: 0.04
scale: 0.09
