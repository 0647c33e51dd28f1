# @package _global_
# The 20 example stocks, with their tickers, from the year in which all of them trade freely.
defaults:
  - override /model: factor

data:
  start: "1993-01-01"
trainer:
  max_steps: 800
