# The forecaster behind corrgan.forecast. data.path is one panel of prices or returns, or a list.
name: forecast
width: 48
cases: null          # dates and sets of assets to learn from; null: 12,000, or 3,000 to fine-tune
shares: null         # of the cases, for each panel; null: equal
batch_size: 16       # cases per step at 20 assets, fewer beyond; each gets four draws
generator_rate: 6e-3 # fine-tuning takes a tenth of it
critic_rate: 2e-3
adversarial: 3.0     # the critic's weight beside the proper scores
allocation: 9.0      # the weight of how portfolios fare that were fitted to the draws
anchoring: 0.1       # holds the weights on the date near 0; in fine-tuning, all near their start
blur: 0.3            # noise on what tells one date from another, so that none is learned by heart
averaging: 0.003     # how fast the sampled weights follow the trained ones
