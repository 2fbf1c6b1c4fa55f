"""Starts, resumes, recovers, controls and cleans up a run."""
