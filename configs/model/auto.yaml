# A mixture where one suits the data, and otherwise the GAN, whose settings these are.
defaults:
  - factor
  - _self_

name: auto
