"""R's formulas: their syntax, their terms, their values and their model matrix.

Not formulaic or patsy: they run a term as Python, so R's I(x^2), factor(x), cut(x, c(0, 9)) and
TRUE fail there, and they name coefficients otherwise than glm does.
"""
