"""The sizes past which a table is refused. They are stated in docs/data.md."""

MAX_BYTES = 2 * 1024**3
"""Of one table, once unpacked."""
MAX_COLUMNS = 20_000
MAX_CODES = 50_000
"""Different codes among the training rows of a long table."""
MAX_PACKING = 2
"""Layers of zip or gzip around a table."""
HEAD_ROWS = 100
"""The header is looked for in this many rows."""
