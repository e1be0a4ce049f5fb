"""Text to IR and back, and IR to facts."""
