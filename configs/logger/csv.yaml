# Losses and validation scores in OUT/logs/version_N/metrics.csv.
name: csv
