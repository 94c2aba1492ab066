"""Pure reasoning about profiles: names, pairing, verdicts and causes."""
