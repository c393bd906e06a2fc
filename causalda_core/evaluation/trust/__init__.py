"""Checks of a target's predictions that need none of its labels."""
