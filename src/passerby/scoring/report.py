"""What scoring gives back."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Scores:
    """Scores in percent, and counts.

    Attributes:
        pooled: of everything together.
        sequences: of each sequence, by name; empty for photos.
        notes: what the reader should know, such as what was left out.
    """

    pooled: dict[str, float]
    sequences: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
