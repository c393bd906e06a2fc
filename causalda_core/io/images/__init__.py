"""Reading images from zips, folders and .npz files."""
