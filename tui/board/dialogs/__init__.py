"""What opens over the board: questions, forms, lists to pick from, and the help."""
