"""Report on recorded commits."""
