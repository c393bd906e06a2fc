"""Training runs, and what is stored with them."""
