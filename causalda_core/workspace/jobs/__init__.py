"""Long work, such as discovery and training, as jobs that run in worker processes."""
