"""Networks and their one training loop, on plain arrays."""
