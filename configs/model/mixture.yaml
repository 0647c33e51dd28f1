# A mixture of states for named variables, fitted in closed form.
name: mixture
window: null         # observations behind ready-made matrices; null: estimated from them
shapes: null         # [[dim, window, 1], ...]; null: the data's own window, and a market's quarter
cache_size: null     # real matrices per window; null: up to 4,096, fewer for large ones
