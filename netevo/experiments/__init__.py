"""Many runs and long runs: ensembles, sweeps, phase diagrams and histories."""
