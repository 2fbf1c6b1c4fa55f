"""The working tree: snapshots, assets, check files, undo and commits."""
