"""One reader for each kind of plan, and the parts that they share."""
