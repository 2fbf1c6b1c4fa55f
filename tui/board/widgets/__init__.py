"""The panes. Each draws a `View`, and none opens a ledger or holds a colour."""
