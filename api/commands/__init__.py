"""The public function of each command, and what it returns."""
