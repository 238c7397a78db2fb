"""Colours for a drawn layer. A pixel has 2 x 2 samples and is shaded once for each part that shows in it."""

from __future__ import annotations

from typing import NamedTuple

import numba
import numpy as np

from passerby.arrays import Floats, Image
from passerby.compiled import FAST_MATH
from passerby.world.mesh import CLEAR, GLOSS, GLOW, START, TOP, Mesh
from passerby.world.raster import Layer, Triple, edges


class Lighting(NamedTuple):
    """Light is linear and colours are gamma-encoded, so a surface shows its colour times the light's root."""

    toward: Triple  # unit vector to the sun
    sun: Triple  # RGB, as are the next two
    sky: Triple
    bounce: Triple  # from below
    lamps: Floats  # (L, 6) position, then RGB at one metre
    haze: float  # share of the sky's colour that one metre of air adds
    shadow_matrix: Floats  # (3, 4) the sun as a camera
    shadow_map: Floats  # its nearness buffer
    shadow_texel: float  # metres


class Canvas(NamedTuple):
    nearness: Floats  # (2 * height, 2 * width) of everything in the picture
    under: Floats  # (height, width, 3) the picture before these layers
    colour: Floats  # the same, with them
    floor: Floats  # (height, width, 2) how much of a pixel is ground, and how much of that a shadow takes


@numba.njit(cache=True, fastmath=FAST_MATH, inline="always")
def _texel(texels: Image, start: int, level: int, u: float, v: float) -> Triple:
    size = 1 << level
    start += (size * size - 1) // 3
    x, y = u * size - 0.5, v * size - 0.5
    column, row = int(np.floor(x)), int(np.floor(y))
    dx, dy = x - column, y - row
    red = green = blue = 0.0
    for n in range(4):
        at = np.uint32(start + ((row + (n >> 1)) & size - 1) * size + ((column + (n & 1)) & size - 1))
        weight = (dx if n & 1 else 1 - dx) * (dy if n >> 1 else 1 - dy) / 255
        red += weight * texels[at, 0]
        green += weight * texels[at, 1]
        blue += weight * texels[at, 2]
    return red, green, blue


@numba.njit(cache=True, fastmath=FAST_MATH, inline="always")
def _row(matrix: Floats, row: int, x: float, y: float, z: float) -> float:
    return matrix[row, 0] * x + matrix[row, 1] * y + matrix[row, 2] * z + matrix[row, 3]


@numba.njit(cache=True, fastmath=FAST_MATH, inline="always")
def _sunlit(matrix: Floats, shadow_map: Floats, x: float, y: float, z: float) -> float:
    """The share of the four nearest texels of the shadow map in which nothing stands before the point."""
    near = 1 / _row(matrix, 2, x, y, z)
    u, v = _row(matrix, 0, x, y, z) * near - 0.5, _row(matrix, 1, x, y, z) * near - 0.5
    if not (0 <= u < shadow_map.shape[1] - 1 and 0 <= v < shadow_map.shape[0] - 1):
        return 1.0
    column, row, lit = int(u), int(v), 0.0
    dx, dy = u - column, v - row
    for n in range(4):
        if shadow_map[np.uint32(row + (n >> 1)), np.uint32(column + (n & 1))] <= near:
            lit += (dx if n & 1 else 1 - dx) * (dy if n >> 1 else 1 - dy)
    return lit


@numba.njit(cache=True, fastmath=FAST_MATH, inline="always")
def _mix(values: Floats, corners: tuple[int, int, int], weights: Triple) -> Triple:
    (a, b, c), (wa, wb, wc) = corners, weights
    return (
        wa * values[a, 0] + wb * values[b, 0] + wc * values[c, 0],
        wa * values[a, 1] + wb * values[b, 1] + wc * values[c, 1],
        wa * values[a, 2] + wb * values[b, 2] + wc * values[c, 2],
    )


@numba.njit(cache=True, fastmath=FAST_MATH, error_model="numpy", nogil=True)
def shade(mesh: Mesh, p: Floats, layer: Layer, eye: Triple, light: Lighting, canvas: Canvas) -> int:
    """Paint the samples of the layer that are the nearest in the canvas, and count them."""
    points, normals, shades, faces, uvs, parts, paints, sheets, texels = mesh
    left, top, nearness, drawn = layer
    toward, sun, sky, bounce, lamps, haze, shadow_matrix, shadow_map, shadow_texel = light
    nearest, under, colour, floor = canvas
    shown = np.empty(4, np.int32)
    total, last_face = 0, -1
    # Of the last face shaded; these first values only give numba their types.
    corners = (faces[0, 0], faces[0, 1], faces[0, 2])
    ea, eb, ec, volume, density = toward, toward, toward, 0.0, 0.0
    for y in range(top // 2, (top + nearness.shape[0]) // 2):
        for x in range(left // 2, (left + nearness.shape[1]) // 2):
            for n in range(4):
                row, column = np.uint32(2 * y + (n >> 1) - top), np.uint32(2 * x + (n & 1) - left)
                near = nearness[row, column]
                wins = near > 0 and near >= nearest[np.uint32(row + top), np.uint32(column + left)]
                shown[n] = drawn[row, column] if wins else -1
            for n in range(4):
                face = shown[n]
                if face < 0:
                    continue
                part, count, sx, sy = parts[face], 0, 0.0, 0.0
                for other in range(n, 4):
                    if shown[other] == face or (shown[other] >= 0 and parts[shown[other]] == part):
                        count, sx, sy, shown[other] = count + 1, sx + (other & 1), sy + (other >> 1), -1
                total += count
                if face != last_face:
                    last_face = face
                    corners = (faces[face, 0], faces[face, 1], faces[face, 2])
                    ea, eb, ec, volume = edges(p, corners[0], corners[1], corners[2])
                    area = (uvs[face, 1, 0] - uvs[face, 0, 0]) * (uvs[face, 2, 1] - uvs[face, 0, 1])
                    area -= (uvs[face, 2, 0] - uvs[face, 0, 0]) * (uvs[face, 1, 1] - uvs[face, 0, 1])
                    density = 4 * abs(area / volume)  # texture area per pixel, over depth cubed
                sx, sy = 2 * x + 0.5 + sx / count, 2 * y + 0.5 + sy / count
                wa = max(ea[0] * sx + ea[1] * sy + ea[2], 1e-12)
                wb = max(eb[0] * sx + eb[1] * sy + eb[2], 0.0)
                wc = max(ec[0] * sx + ec[1] * sy + ec[2], 0.0)
                depth = 1 / (wa + wb + wc)
                wa, wb, wc = wa * depth, wb * depth, wc * depth

                level = sheets[part, TOP]
                footprint = density * depth**3 * (1 << 2 * level)
                while footprint > 1.5 and level > 0:
                    footprint, level = footprint / 4, level - 1
                u = wa * uvs[face, 0, 0] + wb * uvs[face, 1, 0] + wc * uvs[face, 2, 0]
                v = wa * uvs[face, 0, 1] + wb * uvs[face, 1, 1] + wc * uvs[face, 2, 1]
                red, green, blue = _texel(texels, sheets[part, START], level, u, v)
                tone = wa * shades[corners[0]] + wb * shades[corners[1]] + wc * shades[corners[2]]

                px, py, pz = _mix(points, corners, (wa, wb, wc))
                nx, ny, nz = _mix(normals, corners, (wa, wb, wc))
                scale = (1 if volume < 0 else -1) / np.sqrt(nx * nx + ny * ny + nz * nz + 1e-9)
                nx, ny, nz = nx * scale, ny * scale, nz * scale
                facing = max(nx * toward[0] + ny * toward[1] + nz * toward[2], 0.0)
                lit, lift = facing, 1.5 * shadow_texel
                if facing > 0:
                    lit *= _sunlit(shadow_matrix, shadow_map, px + lift * nx, py + lift * ny, pz + lift * nz)
                lamp = (0.0, 0.0, 0.0)
                for k in range(len(lamps)):
                    dx, dy, dz = lamps[k, 0] - px, lamps[k, 1] - py, lamps[k, 2] - pz
                    square = dx * dx + dy * dy + dz * dz + 1
                    fall = max(nx * dx + ny * dy + nz * dz, 0.0) / (square * np.sqrt(square))
                    lamp = (
                        lamp[0] + fall * lamps[k, 3],
                        lamp[1] + fall * lamps[k, 4],
                        lamp[2] + fall * lamps[k, 5],
                    )
                sheen = 0.0
                if paints[part, GLOSS] > 0:
                    dx, dy, dz = eye[0] - px, eye[1] - py, eye[2] - pz
                    scale = 1 / np.sqrt(dx * dx + dy * dy + dz * dz)
                    dx, dy, dz = dx * scale + toward[0], dy * scale + toward[1], dz * scale + toward[2]
                    mirror = max(nx * dx + ny * dy + nz * dz, 0.0) ** 2 / (dx * dx + dy * dy + dz * dz + 1e-9)
                    sheen = paints[part, GLOSS] * (mirror**4 + 0.5 * max(nz, 0.0)) * (red + green + blue)

                share, up, air = count / 4, 0.5 + 0.5 * nz, min(haze * depth, 0.6)
                for k in range(3):
                    ambient = sky[k] * up + bounce[k] * (1 - up) + lamp[k] + paints[part, GLOW]
                    bright = ambient + sun[k] * lit
                    if paints[part, CLEAR]:
                        value = under[y, x, k] * np.sqrt(bright / (ambient + sun[k] * facing))
                    else:
                        value = paints[part, 3 * k] * red + paints[part, 3 * k + 1] * green
                        value = ((value + paints[part, 3 * k + 2] * blue) * tone + sheen) * np.sqrt(bright)
                        value += air * (sky[k] - value)
                    colour[y, x, k] += share * (min(value, 1.1) - under[y, x, k])
                    if k == 1 and pz <= 0:
                        floor[y, x, 0] += share
                        floor[y, x, 1] += share * (1 - np.sqrt(ambient / bright))
    return total


@numba.njit(cache=True, fastmath=FAST_MATH, nogil=True)
def darken(canvas: Canvas, sunless: Image, skyless: Image) -> Floats:
    """The canvas's colours, with its ground darkened by two masks that are 255 in full shade."""
    colour, floor = canvas.colour.copy(), canvas.floor
    for y in range(colour.shape[0]):
        for x in range(colour.shape[1]):
            if sunless[y, x] or skyless[y, x]:
                left = (1 - sunless[y, x] / 255 * floor[y, x, 1]) * (1 - skyless[y, x] / 510 * floor[y, x, 0])
                for k in range(3):
                    colour[y, x, k] *= left
    return colour
