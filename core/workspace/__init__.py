"""The working tree: snapshots, assets, the judge, undo and commits."""
