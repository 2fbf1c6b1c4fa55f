"""Turns options and settings into a contract."""
