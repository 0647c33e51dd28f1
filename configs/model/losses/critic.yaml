# @package model
# The critic alone.
game: relativistic
adversarial: 1.0
penalty: 0.1
pairing: 0.0
regime: 0.0
edges: 0.0
likelihood: 0.0
