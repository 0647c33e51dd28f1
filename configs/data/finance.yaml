# Prices or returns: a table, or a folder of one file per ticker.
path: null          # null: the example stocks
kind: prices        # or returns
columns: null       # the variables to keep, such as [A,B]; null: all
dim: null           # null: all columns, with their labels; fewer: random subsets, anonymous
window: null        # null: 252 days, 104 weeks or 60 months
holdout: null       # the last share of the dates (0.2), or those from a date on (2016-01-01)
estimator: null     # pearson, spearman, ledoit-wolf, oas; null: pearson, or the checkpoint's
fill: true          # simulate late listings' first years and short gaps, and so keep their windows
sampling: null      # daily, weekly, monthly
start: null
end: null
clean: true         # leave out faulty columns and values

# For files that need them; the error message says when.
key: null
column: null
time: null
orientation: null
date_format: null
next_day: null      # the columns that are dated a day early; []: none
separator: null
decimal: null
header: null
splits: null        # keep or remove the moves that may be unadjusted splits
missing_codes: null  # the values that mean missing, such as [-999]; []: none
