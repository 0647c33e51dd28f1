# The same without the projection layer: a tanh gives the entries, which are then repaired.
builtin: tanh
_target_: null  # with model=custom: your own class; add its arguments beside this
