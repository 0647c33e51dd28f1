# corrgan benchmark data=finance data.path=prices.csv checkpoint=runs/mine/model.safetensors
# corrgan benchmark data=finance data.path=prices.csv horizon=63
defaults:
  - data: finance
  - _self_

checkpoint: null  # a trained model's path or name, a sweep's folder, or a list: '[equities,runs/mine]'
generator: null   # for models of your own networks: the class, such as mine.Generator, or a list
matrices: null    # a file that holds a stack of generated matrices, or a list of them
layout: null      # of those files, where they do not show it; nilearn's vectors are lower-edges
field: null       # finance or neural, which choose the page's sections; null: that of the data
groups: null      # a table of labels and their networks or sectors, for each one's means
group_column: null  # where that table has more columns
baselines: true   # add every classical generator, fitted to the training data
size: null        # matrices scored per generator; null: 1,000 small ones, fewer as they grow
seed: 0
out: report       # the folder for report.html, .json, .csv and .tex

# A backtest of forecasts. checkpoint is then markets by default, data.holdout sets the first date
# scored, and data.dim the assets in a case (null: 30 at random, or all if there are fewer).
horizon: null     # rows ahead, such as 63; null: no backtest
cases: null       # forecasts, evenly spread over the dates; null: 200
history: null     # rows that each forecast reads; null: 756, or fewer in a short table
draws: null       # futures in each forecast; null: 100
