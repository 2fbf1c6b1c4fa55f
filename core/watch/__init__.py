"""Find loops, follow their files and hand out fresh state. Nothing here writes to a loop."""
