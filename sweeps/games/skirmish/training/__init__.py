"""The parts of `tiltyard train`. Only `nets` and `fitting` import torch, and no worker imports them."""
