"""What an explanation consists of, and how it is printed."""
