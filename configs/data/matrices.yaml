# Ready-made correlation matrices: a stack in .npy or .npz, or a folder or glob of files.
path: ???
kind: matrices
dim: null      # null: whole matrices, with their labels; fewer: random sub-matrices, anonymous
holdout: null  # the last share of the matrices (0.2)
covariates: null  # a table with a row for each subject, such as participants.tsv
key: null      # the array or sheet, in a file that has several
layout: null   # where an array does not show it: lower-edges (nilearn), upper-edges, subjects-first, subjects-last
triangle: null  # lower or upper, where the two sides of the diagonal hold different measures
columns: null  # the variables to keep, in this order
separator: null
header: null
decimal: null  # . or , for numbers such as 1,600
missing_codes: null  # the values that mean missing among the covariates, such as [-999]; []: none
