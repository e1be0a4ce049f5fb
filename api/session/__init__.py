"""What the commands share: their options, and how they read programs, models and arrays."""
