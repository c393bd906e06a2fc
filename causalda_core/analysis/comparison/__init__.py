"""A fair comparison of methods: the same tasks, seeds and scoring for all."""
