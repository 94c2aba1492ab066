"""What GitHub offers: its REST API, event payloads and the runner's commands."""
