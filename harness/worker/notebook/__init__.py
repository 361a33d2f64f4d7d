"""Runs a notebook's model without its exploration.

`load` runs the `statements` that `needed` picks. Those include every one that `changes` an object
of the model, which is worked out from the notebook's `scope`, its `aliases` and its `calls`;
and every one that `draws` from a seeded generator before a needed one does.
"""
