"""Start, confine, limit and reap a job, here or on a cluster."""
