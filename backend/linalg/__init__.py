"""Runs the structured ops of `linalg` as whole-array NumPy calls."""
