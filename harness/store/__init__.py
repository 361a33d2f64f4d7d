"""The cache, the manifest and published folders."""
