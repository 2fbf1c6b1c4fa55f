"""What each pane shows. These are functions from the view and a size to rows; they hold no widget."""
