"""Finds, reloads and marks the source."""
