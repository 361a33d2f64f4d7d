"""A competition's rules and data."""
