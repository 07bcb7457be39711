"""From what people type or save to an execution's input."""
