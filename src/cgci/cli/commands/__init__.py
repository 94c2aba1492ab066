"""One module for each command, named after it. Each imports its work only when it runs, to start fast."""
