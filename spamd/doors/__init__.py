"""The protocols in front of the service. No door imports another, or the store."""
