"""Talk to GitHub: its REST API, its event payloads and the runner's commands."""
