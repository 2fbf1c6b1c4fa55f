"""The pure centre: events, the state that they fold into, the contract and the rails."""
