# Adjusted closes, downloaded from Yahoo Finance through yfinance.
tickers: ???        # a list, or the path of a file of them
start: null         # null: from the first day
end: null           # the last day wanted; null: up to yesterday
cache: null         # null: the user's cache folder
kind: prices
dim: null           # null: all tickers, with their labels; fewer: random subsets, anonymous
window: null        # null: 252 days, 104 weeks or 60 months
holdout: null       # the last share of the dates (0.2), or those from a date on (2016-01-01)
estimator: null     # pearson, spearman, ledoit-wolf, oas; null: pearson, or the checkpoint's
fill: true          # simulate late listings' first years and short gaps, and so keep their windows
sampling: null      # weekly, monthly
clean: true         # leave out faulty columns and values
splits: null        # remove: leave out the moves that may be splits which Yahoo missed
