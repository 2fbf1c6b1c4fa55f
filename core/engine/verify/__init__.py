"""Runs checks and critics, and protects what they rely on."""
