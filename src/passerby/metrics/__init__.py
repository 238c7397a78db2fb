"""Scores for tracks, joints and boxes, computed from arrays."""
