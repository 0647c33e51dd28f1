_target_: corrgan.Graphical
adjacency: [[0, 1, 0, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 1, 0]]  # a ring of four
eta: 1.0
