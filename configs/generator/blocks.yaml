_target_: corrgan.Blocks
sizes: [60, 40]
mean: [[0.5, 0.2], [0.2, 0.4]]  # within the blocks on the diagonal, and between them off it
std: [[0.15, 0.05], [0.05, 0.1]]
