"""The steps of the action, and of its companions in merge/ and comment/."""
