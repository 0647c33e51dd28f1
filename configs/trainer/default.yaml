max_time: null               # DD:HH:MM:SS, or seconds
max_steps: null              # generator steps; with neither limit, as many as the model needs
allow_failed: false          # keep a model that misses the data, with a notice
threads: null                # the most to train on; null: 2, or 1 for dcgan and forecast
save_seconds: 30             # at most this much work is lost to a crash
accelerator: auto            # cpu or cuda; auto takes a GPU only for dcgan, or for several devices
devices: 1                   # more than one, or more than one node, trains through DDP
num_nodes: 1
progress_bar: true
