"""Runs workers and other programs under supervision."""
