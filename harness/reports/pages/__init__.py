"""Pages that open from disk or any static host, with no network."""
