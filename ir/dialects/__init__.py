"""What the operands and attributes of each modelled op mean, a file per dialect."""
