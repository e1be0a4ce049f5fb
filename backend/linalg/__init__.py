"""Runs the ops of `linalg` and `iree_linalg_ext` as whole-array NumPy calls."""
