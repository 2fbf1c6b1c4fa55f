"""Other tools' state files, which are only ever read. Each module's `read(path)` gives a `ForeignState`.

A reader raises BadInput for a file that is half written, too large or not what its name says, and gives None
where there is no loop to show. `core/watch/places.py` has the table of where each kind is looked for.
"""
