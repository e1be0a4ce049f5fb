"""Small random programs, all their paths, and the search for where they should copy."""
