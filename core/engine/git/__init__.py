"""Commits, undoes, rewinds and merges, and manages lanes and worktrees."""
