# Regions, channels or neurons: a recording, or a folder or glob of subjects.
path: null          # null: the example fMRI
kind: signals       # or spikes, with bin_width
columns: null       # the variables to keep, such as [A,B]; null: all
dim: null           # null: all columns, with their labels; fewer: random subsets, anonymous
window: null        # a length, or whole; null: whole from 20 recordings on, else a third of one
holdout: null       # the last share of the subjects, or of a single recording (0.2)
covariates: null    # a table with a row for each subject, such as participants.tsv
estimator: null     # pearson, spearman, ledoit-wolf, oas; null: oas where pearson is singular
bin_width: null     # in the unit of the spike times
condition: null     # the column of trial conditions, for noise correlations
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
missing_codes: null  # the values that mean missing, such as [-999]; []: none
