"""The colours of clothes, skin, hair and streets, about as often as a street shows them. RGB from 0 to 1."""

import numpy as np

from passerby.arrays import Floats


class Palette:
    def __init__(self, *entries: tuple[float, str], spread: float = 0.2) -> None:
        """Each entry is a weight and a colour in hexadecimal. `spread` varies the brightness."""
        self._limits = np.cumsum([weight for weight, _ in entries])
        self._colours = np.array([list(bytes.fromhex(colour)) for _, colour in entries]) / 255
        self._spread = spread

    def __call__(self, rng: np.random.Generator) -> Floats:
        colour = self._colours[np.searchsorted(self._limits, rng.uniform(0, self._limits[-1]))]
        jitter = self._spread * (rng.standard_normal() + 0.08 * rng.standard_normal(3))
        return np.minimum(colour * np.exp(jitter), 0.95)


_BRIGHT = ("b0282c", "d8602c", "dcc040", "3c8850", "2c58a8", "48a0c0", "684088", "d880a0", "c8e038", "c03870")
BRIGHT = Palette(*((1, colour) for colour in _BRIGHT))
COATS = Palette(
    *[(30, "1c1c20"), (12, "34353a"), (12, "222a40"), (7, "6a6c70"), (6, "4a3a2e"), (5, "484c38")],
    *[(6, "a89880"), (5, "d8d8d4"), (3, "582028"), (3, "48607c"), (2, "a02428")],
    *((1.1, colour) for colour in _BRIGHT),
)
SHIRTS = Palette(
    *[(18, "1e1e22"), (19, "e0e0dc"), (11, "84868a"), (8, "283048"), (7, "98b0d0"), (5, "c0b098")],
    *[(4, "44464a"), (3, "58603f"), (3, "682830")],
    *((2.4, colour) for colour in _BRIGHT),
)
TROUSERS = Palette(
    *[(30, "1a1a1e"), (20, "283248"), (15, "44587a"), (6, "7c94b0"), (10, "404246"), (4, "787a7c")],
    *[(7, "a89878"), (3, "483a2c"), (3, "d4d2cc"), (2, "50543c")],
    *((0.3, colour) for colour in _BRIGHT),
)
SHOES = Palette((50, "18181a"), (15, "48321f"), (20, "d4d4d0"), (10, "606268"), (3, "283050"), (2, "a03030"))
SKIN = Palette((4, "dcb098"), (4, "d0a084"), (3, "b88864"), (2, "8c5e44"), (2, "5c3c2c"), spread=0.07)
HAIR = Palette((38, "181412"), (30, "34261c"), (14, "60442c"), (12, "b09464"), (3, "7c4024"), spread=0.15)
GREY_HAIR = Palette((2, "8c8884"), (1, "c8c4bc"), spread=0.12)
STONE = Palette((5, "8c8a86"), (3, "a89c88"), (3, "5c5c5e"), (2, "b8b6b0"), (1, "846c60"), (1, "3c3c40"))
WALLS = Palette((4, "c4bca8"), (3, "8c5440"), (3, "909090"), (3, "d8d8d4"), (1, "c0a468"), (2, "484c54"))
METAL = Palette((5, "242428"), (4, "808488"), (2, "c8c8c8"), (2, "284434"), (1, "283858"), (1, "983028"))
LEAVES = Palette((4, "446030"), (2, "2c4428"), (2, "6c8040"), (1, "8c7038"))
CARS = Palette((4, "d8d8d8"), (4, "202024"), (4, "909498"), (2, "283c70"), (2, "982024"), (1, "d0b030"))
