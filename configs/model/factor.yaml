# A learned factor model or, for most labelled data, a mixture of states: the data decide.
name: factor
width: 64
clusters: 64         # anonymous variables only
window: null         # observations behind ready-made matrices; null: estimated from them
shapes: null         # [[dim, window, share of the steps], ...]; null: the data's own, and a market's quarter
batch_size: 16       # real matrices per step at 80 variables, fewer beyond; each gets two fakes
cache_size: null     # real matrices measured per window; null: up to 8,192, fewer for large ones
generator_rate: 3e-3
critic_rate: 3e-3
penalty: 0.1         # on the critic's gradients
pairing: 1.0         # ties each fake to the real matrix whose regime it was given
regime: 3.0          # the same, on the statistics of the regime alone
edges: 40.0          # labelled factor models only: ties entries to their labels
averaging: 0.01      # how fast the sampled weights follow the trained ones
