"""Records of past commits, kept on a git branch."""
