"""Reading frames, drawing on them and writing video."""
