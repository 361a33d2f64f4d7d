"""Runs inside the sandbox: the only importer of team code."""
