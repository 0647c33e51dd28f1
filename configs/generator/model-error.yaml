_target_: corrgan.ModelError
loadings: [[0.8, 0], [0.7, 0], [0.6, 0], [0.6, 0.2], [0, 0.8], [0, 0.7], [0, 0.6], [0, 0.6]]
factor_correlations: [[1, 0.3], [0.3, 1]]
rmsea: 0.05
cfi: null  # that which the loadings and the RMSEA give
