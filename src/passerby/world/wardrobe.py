"""Choosing a body and what it wears, from generated things and from assets alike."""

from __future__ import annotations

import numpy as np

from passerby.arrays import Floats
from passerby.world import colours, fabrics, heads, luggage, tailor
from passerby.world.assets import Assets, Item, Split, load_item, load_texture, pick, share
from passerby.world.bodies import Body, body, body_count
from passerby.world.figure import Figure, Worn
from passerby.world.mesh import Paint
from passerby.world.stock import Stock

_LUMA = np.array([0.3, 0.55, 0.15])


class Wardrobe:
    def __init__(self, assets: Assets, stock: Stock, split: Split) -> None:
        self._assets, self._stock = assets, stock
        self._bodies = share(range(body_count()), split)

    def dress(self, rng: np.random.Generator, cold: float) -> Figure:
        """Someone new. `cold`, from 0 to 1, is about the chance of a coat."""
        who = body(pick(rng, self._bodies))
        coat = rng.random() < cold
        hooded = rng.random() < 0.08 * cold
        clothes, bulk = self._clothes(rng, who, cold, coat or hooded, hooded)
        head = [] if hooded else self._head(rng, who, cold)
        worn = [*self._skin(rng, who), *self._shoes(rng, who.female), *clothes, *head]
        if coat and rng.random() < 0.15:
            paint = self._cloth(rng, colours.SHIRTS(rng), plain=0.6)
            worn += [(piece, paint) for piece in self._stock.draw(rng, 4, luggage.scarf)]
        return Figure(who, worn, self._bags(rng), bulk)

    def hand_bag(self, rng: np.random.Generator, side: int) -> list[Worn]:
        paint = self._cloth(rng, colours.SHIRTS(rng), plain=0.7)
        return [(piece, paint) for piece in self._stock.draw(rng, 6, luggage.hand_bag, side)]

    def _cloth(self, rng: np.random.Generator, colour: Floats, plain: float = 1.0) -> Paint:
        fabric = self._stock.draw(rng, 12, fabrics.loose_fabric, plain=plain)
        return Paint.dyed(fabric, colour, colours.SHIRTS(rng), gloss=0.04)

    def _asset(self, rng: np.random.Generator, chance: float, female: bool, *slots: str) -> Item | None:
        items = self._assets.items(female, *slots)
        return pick(rng, items) if items and rng.random() < chance else None

    def _skin(self, rng: np.random.Generator, who: Body) -> list[Worn]:
        paint = Paint.plain(colours.SKIN(rng), gloss=0.1)
        skins = [path for path in self._assets.skins if ("female" in path.name.lower()) == who.female]
        if skins and rng.random() < 0.6:
            paint = Paint(load_texture(pick(rng, skins)), np.eye(3) * rng.uniform(0.8, 1), gloss=0.03)
        beard = not who.female and who.years > 20 and rng.random() < 0.25
        return [(heads.bare_skin(beard), paint), (heads.eyes(), Paint.plain((0.2, 0.17, 0.16)))]

    def _shoes(self, rng: np.random.Generator, female: bool) -> list[Worn]:
        colour = colours.SHOES(rng)
        if item := self._asset(rng, 0.5, female, "shoes"):
            return _recoloured(rng, item, colour)
        shoes = self._stock.draw(rng, 2, tailor.shoes, female, boots=False)
        fabric = self._stock.draw(rng, 4, fabrics.shoe_fabric)
        return [(shoes, Paint.dyed(fabric, colour, pick(rng, [colour, colours.SHOES(rng)]), gloss=0.1))]

    def _clothes(
        self, rng: np.random.Generator, who: Body, cold: float, coat: bool, hooded: bool
    ) -> tuple[list[Worn], float]:
        """With the `Figure.bulk` that they make."""
        female, adult = who.female, who.years >= 18  # the assets are cut for adults
        upper, lower = (colours.COATS if coat else colours.SHIRTS)(rng), colours.TROUSERS(rng)
        hood = []
        if hooded or (coat and rng.random() < 0.25):
            shape = self._stock.draw(rng, 4, heads.hood if hooded else luggage.lowered_hood)
            hood = [(shape, self._cloth(rng, upper))]
        if item := self._asset(
            rng, adult * (0.2 if coat else 0.45), female, "outfit", *([] if coat else ["dress"])
        ):
            return _recoloured(rng, item, upper, lower) + hood * hooded, 0.01
        item = self._asset(rng, adult * 0.3 * (1 - cold), female, "bottom")
        worn = _recoloured(rng, item, lower, lower) if item else self._legwear(rng, female, cold, lower)
        if item := self._asset(rng, adult * 0.15, female, "coat" if coat else "top"):
            return worn + _recoloured(rng, item, upper) + hood * hooded, 0.01
        light = "vest" if rng.random() < adult * (0.2 if female else 0.04) else "tee"
        kind = "jacket" if coat else "jumper" if rng.random() < 0.3 + cold else light
        fabric = self._stock.draw(rng, 40, fabrics.top_fabric, outer=coat)
        gloss = rng.uniform(0.02, 0.16 if coat else 0.05)
        paint = Paint.dyed(fabric, upper, colours.SHIRTS(rng), colours.SHIRTS(rng), gloss=gloss)
        if coat and rng.random() < (0.4 if female else 0.18):
            worn.append((self._stock.draw(rng, 4, tailor.skirt, female, coat=True), self._cloth(rng, upper)))
        worn.append((self._stock.draw(rng, 8 if coat else 3, tailor.top, female, kind), paint))
        return worn + hood, 0.03 if coat else 0.01

    def _legwear(self, rng: np.random.Generator, female: bool, cold: float, colour: Floats) -> list[Worn]:
        if female and rng.random() < 0.18:
            skirt = self._stock.draw(rng, 6, tailor.skirt, female, coat=False)
            worn = [(skirt, self._cloth(rng, pick(rng, [colour, colours.SHIRTS(rng)]), plain=0.7))]
            if rng.random() < cold:
                tights = self._stock.draw(rng, 1, tailor.trousers, female, short=False, tight=True)
                worn.insert(0, (tights, Paint.plain(colours.TROUSERS(rng) * 0.7, gloss=0.04)))
            return worn
        short = rng.random() < 0.35 - 0.7 * cold
        trousers = self._stock.draw(rng, 3 if short else 6, tailor.trousers, female, short=short)
        fabric = self._stock.draw(rng, 16, fabrics.leg_fabric)
        pattern = colours.TROUSERS(rng) if rng.random() < 0.3 else colour
        worn = [(trousers, Paint.dyed(fabric, colour, pattern, colours.TROUSERS(rng), gloss=0.035))]
        if female and rng.random() < 0.25 * cold:
            boots = self._stock.draw(rng, 2, tailor.shoes, female, boots=True)
            worn.append((boots, Paint.plain(colours.HAIR(rng), gloss=0.12)))
        return worn

    def _head(self, rng: np.random.Generator, who: Body, cold: float) -> list[Worn]:
        colour = (colours.GREY_HAIR if who.years > rng.uniform(45, 75) else colours.HAIR)(rng)
        hatted = rng.random() < 0.1 + 0.12 * cold
        if not hatted and (item := self._asset(rng, 0.45, who.female, "hair")):
            worn = _recoloured(rng, item, colour, always=True)
        else:
            paint = Paint.dyed(self._stock.draw(rng, 6, fabrics.hair_fabric), colour, gloss=0.08)
            long, tied = [heads.long_hair], [heads.short_hair, heads.ponytail]
            style = (
                pick(rng, [long, long, tied]) if rng.random() < (0.85 if who.female else 0.04) else tied[:1]
            )
            bald = not who.female and who.years > 30 and rng.random() < 0.12
            worn = [] if bald else [(self._stock.draw(rng, 6, piece), paint) for piece in style]
        if hatted and (item := self._asset(rng, 0.15, who.female, "hat")):
            worn += _recoloured(rng, item, colours.COATS(rng))
        elif hatted:
            worn.append((self._stock.draw(rng, 12, heads.hat), self._cloth(rng, colours.SHIRTS(rng))))
        if item := self._asset(rng, 0.08, who.female, "glasses"):
            worn += _recoloured(rng, item, colours.HAIR(rng))
        return worn

    def _bags(self, rng: np.random.Generator) -> list[Worn]:
        if rng.random() > 0.4:
            return []
        paint = self._cloth(rng, colours.COATS(rng), plain=0.85)
        bag = self._stock.draw(rng, 8, pick(rng, [luggage.backpack, luggage.shoulder_bag]))
        return [(piece, paint) for piece in bag]


def _recoloured(
    rng: np.random.Generator, item: Item, upper: Floats, lower: Floats | None = None, *, always: bool = False
) -> list[Worn]:
    """An asset, mostly with its mean colour moved to the one given and its folds and prints kept."""
    worn = []
    for piece, texture, mean, legs in load_item(item):
        colour = lower if legs and lower is not None else upper
        matrix = np.outer(colour, _LUMA) / max(mean @ _LUMA, 0.04)
        # A dark texture dyed pale would burn out its prints.
        if not always and (rng.random() < 0.2 or colour @ _LUMA > 3 * mean @ _LUMA):
            matrix = np.eye(3) * rng.uniform(0.7, 1.1)
        worn.append((piece, Paint(texture, matrix, gloss=0.012 / max(mean @ _LUMA, 0.1))))
    return worn
