"""A live competition: uploads, quotas and the queue."""
