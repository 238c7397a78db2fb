"""The virtual world: crowds rendered with every joint labelled, hidden ones too. See docs/world.md."""

from passerby.world.labels import Truth
from passerby.world.scene import Scene
from passerby.world.world import Walker, World

__all__ = ["Scene", "Truth", "Walker", "World"]
