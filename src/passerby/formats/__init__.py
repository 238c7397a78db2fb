"""File formats, one module each; each converts to our conventions at its own edge."""
