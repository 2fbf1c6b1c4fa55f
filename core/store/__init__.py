"""A loop's folder: its ledger, inbox, lock and logs."""
