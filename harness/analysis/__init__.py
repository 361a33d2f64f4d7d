"""The numbers behind explore and explain."""
