"""The generative models, their training and their files."""
