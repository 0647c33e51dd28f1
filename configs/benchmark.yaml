# corrgan benchmark data=finance data.path=prices.csv checkpoint=runs/mine/model.safetensors
defaults:
  - data: finance
  - _self_

checkpoint: null  # a trained model's path or name, or a list: '[equities,runs/mine/model.safetensors]'
matrices: null    # a file that holds a stack of generated matrices, or a list of them
baselines: true   # add every classical generator, fitted to the training data
size: null        # matrices scored per generator; null: 1,000 small ones, fewer as they grow
seed: 0
out: report       # the folder for report.html and report.json
