# Sends losses, scores, pictures and the config, without paths or names, to Weights & Biases.
name: wandb
project: corrgan
entity: null
offline: false
