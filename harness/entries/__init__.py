"""Finding and unpacking entries."""
