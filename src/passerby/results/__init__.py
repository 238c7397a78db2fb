"""The output folder: what `passerby track` writes into it, and what `passerby report` redoes."""
