"""Learning the occlusions that a tracker fails on. See docs/adapting.md and docs/pairs.md."""

from passerby.adapt.adaptation import Adaptation, adapt

__all__ = ["Adaptation", "adapt"]
