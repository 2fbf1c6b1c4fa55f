"""The commands, with plain output. Each imports only what it needs, so that `status` starts fast."""
