"""Projects on disk, and the jobs that work on them."""
