"""Everything but the screen. Nothing here imports Textual, Rich or click."""
