"""Networks, event logs and seeds, as plain values."""
