"""One module for each kind of record. A route's docstring is its entry in the OpenAPI document."""
