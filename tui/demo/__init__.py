"""The demo: a small project, and a scripted worker for it."""
