_target_: corrgan.load
_args_: [equities]  # a shipped model's name, or a .safetensors file
dim: null
window: null
mean: null
std: null
allow_failed: false
