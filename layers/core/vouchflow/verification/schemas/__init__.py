"""What makes jsonschema safe for untrusted schemas. Its front is `verification.schema`."""
