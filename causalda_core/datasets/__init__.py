"""Data that come with causalda: demos, a simulator and the image domain maker."""
