"""What a report says about recorded commits."""
