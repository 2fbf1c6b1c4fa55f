"""The runner's loop, with one file for each of the six steps."""
