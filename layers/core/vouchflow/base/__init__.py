"""What every other part needs: errors, JSON, limits, ids, settings and redaction."""
