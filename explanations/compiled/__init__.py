"""Explains the module that `compile` makes, in the lines and names of the model."""
