# A factor model, the sampling layer and the projection layer.
builtin: factor
_target_: null  # with model=custom: your own class; add its arguments beside this
