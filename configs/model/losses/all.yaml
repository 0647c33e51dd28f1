# @package model
game: relativistic   # or non-saturating
adversarial: 1.0     # the weight of the critic's loss; 0 trains without a critic
penalty: 0.1         # on the critic's gradients
pairing: 1.0         # ties the fakes' statistics to those of real matrices
regime: 3.0          # the same on the regime alone, or on 46 broad statistics for random subsets
edges: 40.0          # named variables only: ties entries to their labels
likelihood: 100.0    # the generator `roster` only: ties each pair to its real correlation
