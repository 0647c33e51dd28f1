_target_: corrgan.LKJ
dim: 100
eta: 1.0
method: onion  # or cvine, dvine
