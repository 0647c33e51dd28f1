# CorrGAN (Marti 2019): a convolutional GAN on cluster-ordered matrices, repaired afterwards.
name: dcgan
width: 256           # channels of the first feature map; 32 or 64 suits a CPU
window: null         # of ready-made matrices; it is only recorded
batch_size: 64
cache_size: null
generator_rate: 1e-4
critic_rate: 1e-4
averaging: 1.0       # the paper samples from the trained weights themselves
