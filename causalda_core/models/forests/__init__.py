"""Extra trees as tensors, which a model file can hold."""
