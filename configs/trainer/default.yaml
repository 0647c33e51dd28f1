max_time: null               # DD:HH:MM:SS, or seconds
max_steps: null              # generator steps
default_time: "00:00:05:00"  # when neither is set
save_seconds: 30             # at most this much work is lost to a crash
accelerator: auto            # a CUDA GPU if there is one; or cpu, cuda
devices: 1                   # more than one, or more than one node, trains through DDP
num_nodes: 1
progress_bar: true
