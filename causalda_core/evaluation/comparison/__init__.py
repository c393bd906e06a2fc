"""Comparing several methods, with each domain as the target in turn."""
