"""Setting the theory against simulations."""
