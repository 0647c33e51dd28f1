# CorrGAN (Marti 2019): a convolutional GAN on cluster-ordered matrices, repaired afterwards.
defaults:
  - factor
  - override generator: dcgan
  - override critic: dcgan
  - override losses: dcgan
  - _self_

name: dcgan
width: 256           # channels of the first feature map; 32 or 64 suits a CPU
batch_size: 64
optimiser: constant-adam
generator_rate: 1e-4
critic_rate: 1e-4
averaging: 1.0       # the paper samples from the trained weights themselves
