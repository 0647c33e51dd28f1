# The factor model, with each variable of one wide table learned at each date, and drawn unnamed.
builtin: roster
_target_: null  # with model=custom: your own class; add its arguments beside this
