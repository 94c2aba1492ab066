"""What a report says about a comparison of base and head."""
