# @package model
# The first GAN's loss, as in CorrGAN.
game: non-saturating
adversarial: 1.0
penalty: 0.0
pairing: 0.0
regime: 0.0
edges: 0.0
likelihood: 0.0
