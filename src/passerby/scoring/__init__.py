"""Scoring files: pairs truth with results on disk, reads them, and hands them to the metrics."""
