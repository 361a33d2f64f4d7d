"""R's formulas: their syntax, their terms, their values and their model matrix."""
