"""Arguments, progress and the one error handler."""
