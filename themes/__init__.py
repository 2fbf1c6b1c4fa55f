"""Palettes and glyph sets, as data."""
