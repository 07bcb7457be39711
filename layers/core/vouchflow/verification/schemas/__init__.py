"""What makes jsonschema safe for untrusted schemas. Use it through `verification.schema`."""
