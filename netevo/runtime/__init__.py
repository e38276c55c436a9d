"""A model's hooks and kernels, bound to the memory of one network."""
