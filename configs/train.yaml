# corrgan train data=finance data.path=prices.csv out=runs/mine
defaults:
  - _self_
  - data: finance
  - model: auto
  - trainer: default
  - logger: csv
  - experiment: null

out: runs/${now:%Y-%m-%d_%H-%M-%S_%f}  # a sweep writes job N to OUT/N
seed: 0
init: null     # a shipped model's name or a checkpoint, to fine-tune
resume: false  # continue the run in OUT

augment:
  generator: null  # any classical generator, such as factor; it is fitted to the data
  share: 0.25      # of the fakes that the critic learns from
