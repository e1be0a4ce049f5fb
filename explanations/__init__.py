"""Why each copy, allocation and op is where it is: as data, as text and as a page."""
