"""Holds the state of one run, and its access to the machine."""
