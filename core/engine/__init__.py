"""The runner: it takes the six steps of every tick and holds every side effect."""
