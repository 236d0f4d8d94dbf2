"""Our contracts: their artifacts, bindings, events and released code."""
