"""Figures for docs/reference/performance.md.

Each is a median of interleaved runs, beside its floor. Run with `make bench`.
"""
