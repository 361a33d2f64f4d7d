"""Formatting for people. Nothing here scores."""
