"""Modelling tools that teams import."""
