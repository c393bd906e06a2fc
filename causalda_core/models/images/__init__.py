"""GDAN on images. Inside this package, images are float tensors of shape (n, c, h, w)."""
