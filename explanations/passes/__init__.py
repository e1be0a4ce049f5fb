"""Says in plain words, at the lines of the file as given, what the passes decided and why."""
