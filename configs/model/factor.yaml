# The GAN. Swap a part with model/generator=, model/critic= or model/losses=.
defaults:
  - generator: factor
  - critic: statistics
  - losses: all
  - _self_

name: factor
width: 64
clusters: 64         # anonymous variables only
window: null         # observations behind ready-made matrices; null: estimated from them
shapes: null         # [[dim, window, share of the steps], ...]; null: the data's own
batch_size: 16       # real matrices per step at 80 variables, fewer beyond
cache_size: null     # real matrices measured per window; null: up to 8,192, fewer for large ones
optimiser: null      # soap, adam or constant-adam; null: soap, but adam for your own generator
generator_rate: null # null: 3e-3, but 5e-3 on random subsets of a wider market, except for a roster
critic_rate: 3e-3
averaging: 0.01      # how fast the sampled weights follow the trained ones
loss:
  _target_: null     # with model=custom: a module of (real, fake) that is added to the losses
