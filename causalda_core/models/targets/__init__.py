"""What a user knows of a target, and what a fit says of it. Nothing here loads torch."""
