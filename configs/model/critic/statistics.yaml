# A small network on statistics that ignore the variables' order.
builtin: statistics
_target_: null  # with model=custom: your own class; add its arguments beside this
