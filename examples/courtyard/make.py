#!/usr/bin/env python3
"""Writes courtyard.glb beside this file: its shapes and its textures, as an export from Blender would have them."""

import json
import math
import pathlib
import random
import struct
import zlib

SIDE = 128
rng = random.Random(1)
GRAIN = [[rng.uniform(-1, 1) for _ in range(SIDE)] for _ in range(SIDE)]


def shade(color, factor, alpha=255):
    return [max(0, min(255, round(channel * factor / 4) * 4)) for channel in color] + [alpha]


def masonry(color, mortar, width, height, spread):
    def pixel(x, y):
        row = y // height
        x = (x + row % 2 * width // 2) % SIDE
        if x % width < 2 or y % height < 2:
            return shade(mortar, 1)
        tone = random.Random(row * 99 + x // width).uniform(-spread, spread)
        return shade(color, 1 + tone + 0.04 * GRAIN[y][x] + 0.1 * (y % height == 2))
    return pixel


def planks(x, y):
    return shade((150, 104, 62), 0.5 if x % 16 == 0 else 1 + 0.1 * GRAIN[0][x // 16] + 0.07 * GRAIN[y // 32][x])


def crate(x, y):
    inset, brace = min(x, y, SIDE - 1 - x, SIDE - 1 - y), abs(x - y)
    if inset == 14 or (inset > 14 and brace in (10, 11)):
        return shade((90, 60, 34), 1)
    if inset < 14 or brace < 10:
        return shade((214, 168, 104), 1 + 0.04 * GRAIN[y][x // 8])
    return shade(planks(x, y)[:3], 1.15)


def staves(x, y):
    return shade((66, 68, 74), 1) if 16 <= y % 64 < 24 else planks(x * 2 % SIDE, y)


def grass(x, y):
    return shade((96, 140, 66), 1 + 0.07 * GRAIN[y // 2][x] + 0.05 * GRAIN[y // 16][x // 16])


def banner(x, y):
    is_gold = abs(x - 64) * 1.2 + abs(y - 48) * 2 < 44 or min(x, SIDE - 1 - x) < 8
    return shade((236, 190, 70) if is_gold else (170, 36, 44), 1, 0 if y > 96 + abs(x - 64) / 2 else 255)


# Each has its painter, and the metres after which it repeats.
TEXTURES = {
    "stone": (masonry((186, 174, 152), (118, 110, 98), 32, 16, 0.11), 3.2),
    "flags": (masonry((148, 146, 142), (92, 94, 88), 32, 32, 0.09), 4),
    "tiles": (masonry((180, 82, 56), (104, 46, 34), 16, 16, 0.14), 2.4),
    "planks": (planks, 2),
    "crate": (crate, 1),
    "staves": (staves, 1),
    "grass": (grass, 5),
    "banner": (banner, 1),
}

gltf = {"asset": {"version": "2.0"}, "scene": 0}
gltf.update({key: [] for key in "nodes meshes materials textures images accessors bufferViews".split()})
blob = bytearray()


def add(key, item):
    gltf[key].append(item)
    return len(gltf[key]) - 1


def view(data):
    index = add("bufferViews", {"buffer": 0, "byteOffset": len(blob), "byteLength": len(data)})
    blob.extend(data + bytes(-len(data) % 4))
    return index


def png(pixel):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    rows = b"".join(bytes([0] + [channel for x in range(SIDE) for channel in pixel(x, y)]) for y in range(SIDE))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", SIDE, SIDE, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows, 9)) + chunk(b"IEND", b"")


for name, (pixel, _) in TEXTURES.items():
    texture = add("textures", {"source": add("images", {"bufferView": view(png(pixel)), "mimeType": "image/png"})})
    cloth = {"alphaMode": "MASK", "doubleSided": True} if name == "banner" else {}
    paint = {"baseColorTexture": {"index": texture}, "metallicFactor": 0}
    add("materials", {"name": name, "pbrMetallicRoughness": paint, **cloth})


def mesh(material, quads):
    """Each corner of a quad is a position and then a place in the texture."""
    corners = [quad[index] for quad in quads for index in (0, 1, 2, 0, 2, 3)]

    def accessor(kind, first, end):
        rows = [corner[first:end] for corner in corners]
        data = b"".join(struct.pack(f"<{end - first}f", *row) for row in rows)
        columns = list(zip(*struct.iter_unpack(f"<{end - first}f", data)))
        bounds = {"min": list(map(min, columns)), "max": list(map(max, columns))}
        return add("accessors", {"bufferView": view(data), "componentType": 5126, "count": len(rows), "type": kind, **bounds})

    attributes = {"POSITION": accessor("VEC3", 0, 3), "TEXCOORD_0": accessor("VEC2", 3, 5)}
    return add("meshes", {"primitives": [{"attributes": attributes, "material": list(TEXTURES).index(material)}]})


def blocks(material, *boxes):
    """Each box is its least corner and then its greatest."""
    quads, repeat = [], TEXTURES[material][1]
    for box in boxes:
        for axis, (u, v), facing in ((0, (2, 1), 0), (1, (0, 2), 0), (2, (0, 1), 1)):
            for side in (0, 1):
                quad = []
                for a, b in ((0, 0), (1, 0), (1, 1), (0, 1)):
                    at = {axis: box[axis + 3 * side], u: box[u + 3 * a], v: box[v + 3 * b]}
                    quad.append((at[0], at[1], at[2], at[u] / repeat + 0.5, 0.5 - at[v] / repeat))
                quads.append(quad if side == facing else quad[::-1])
    return mesh(material, quads)


def lathe(material, outline, segments=16):
    """The outline is of radii and heights, from the bottom up."""
    repeat, quads, way = TEXTURES[material][1], [], 0
    turns = max(1, round(math.tau * max(radius for radius, _ in outline) / repeat))
    for low, high in zip(outline, outline[1:]):
        start, way = way, way + math.dist(low, high) / repeat
        for step in range(segments):
            ends = ((step, low, start), (step + 1, low, start), (step + 1, high, way), (step, high, way))
            shares = [(at / segments, radius, y, v) for at, (radius, y), v in ends]
            quads.append([(r * math.sin(s * math.tau), y, r * math.cos(s * math.tau), s * turns, -v) for s, r, y, v in shares])
    return mesh(material, quads)


def node(name, shape=None, at=(0, 0, 0), turn=0, children=()):
    half = math.radians(turn) / 2
    item = {"name": name, "translation": at, "rotation": [0, math.sin(half), 0, math.cos(half)]}
    item.update({} if shape is None else {"mesh": shape})
    item.update({"children": list(children)} if children else {})
    return add("nodes", item)


def wall(half, *solid):
    merlons = [(x, 4, -0.8, x + 0.8, 4.8, -0.4) for x in (1.6 * step - half + 0.4 for step in range(int(half / 0.8)))]
    return blocks("stone", *(solid or [(-half, 0, -0.8, half, 4, 0.8)]), *merlons)


shaft = lathe("stone", [(2.2, 0), (2, 1), (2, 6), (2.3, 6.4), (2.3, 7), (0, 7)])
roof = lathe("tiles", [(0, 0), (2.7, 0), (0, 3)])
cloth = mesh("banner", [[(-0.55, -2.2, 0, 0, 0.99), (0.55, -2.2, 0, 1, 0.99), (0.55, 0, 0, 1, 0), (-0.55, 0, 0, 0, 0)]])
gate = wall(8, (-8, 0, -0.8, -1, 4, 0.8), (1, 0, -0.8, 8, 4, 0.8), (-1, 2.8, -0.8, 1, 4, 0.8))
steps = [(0, 0, -0.4 * step - 0.4, 1.6, 0.25 * step + 0.25, -0.4 * step) for step in range(16)]
posts = [(x, 0, z, x + 0.2, 2.6, z + 0.2) for x in (-1.6, 1.4) for z in (-1.6, 1.4)]


def tower(name, at):
    return node(name, shaft, at, children=[node(name + " roof", roof, (0, 7, 0))])


banners = [node(f"Banner {side}", cloth, (x, 3.8, 0.83)) for side, x in (("west", -2.6), ("east", 2.6))]
canopy = node("Well roof", lathe("tiles", [(0, 0), (2.6, 0), (0, 1.3)], 4), (0, 2.6, 0), 45)
frame = node("Well posts", blocks("planks", *posts), children=[canopy])
level = [
    node("Lawn", blocks("grass", (-60, -1, -60, 60, -0.05, 60))),
    node("Yard", blocks("flags", (-9, -0.05, -7, 11, 0, 9), (-1.5, -0.05, -20, 1.5, 0, -7))),
    node("Gate wall", gate, (0, 0, -7), children=banners),
    node("West wall", wall(6.4), (-9, 0, 1), 90),
    tower("Corner tower", (-9, 0, -7)),
    tower("East tower", (9.6, 0, -7)),
    tower("South tower", (-9, 0, 9)),
    node("Stairs", blocks("stone", *steps, (0, 0, -8, 1.6, 4, -6.4)), (-8.2, 0, 4)),
    node("Well", lathe("stone", [(1.1, 0), (1.1, 0.9), (0.8, 0.9), (0.8, 0.1), (0, 0.1)]), (7.5, 0, -1.5), children=[frame]),
]
box = blocks("crate", (-0.5, -0.5, -0.5, 0.5, 0.5, 0.5))
stack = [(1.05 * (column + row / 2) - 3.5, row + 0.5, 0) for row in range(4) for column in range(4 - row)]
barrel = lathe("staves", [(0, -0.5), (0.32, -0.5), (0.4, -0.17), (0.4, 0.17), (0.32, 0.5), (0, 0.5)])
places = [(4, 0.5, -5.4), (4.9, 0.5, -5.5), (4.5, 0.5, -4.7), (-5.6, 0.5, 5)]
level += [
    node("Crates", children=[node(f"Crate {number}-rigid", box, at) for number, at in enumerate(stack, 1)]),
    node("Barrels", children=[node(f"Barrel {number}-rigid", barrel, at) for number, at in enumerate(places, 1)]),
    node("Door", blocks("planks", (-0.95, -1.35, -0.05, 0.95, 1.35, 0.05)), (0, 1.4, -6.35)),
]

text = json.dumps({**gltf, "scenes": [{"nodes": level}], "buffers": [{"byteLength": len(blob)}]}, separators=(",", ":"))
text = text.encode() + b" " * (-len(text) % 4)
chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN\0") + blob
pathlib.Path(__file__).with_name("courtyard.glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
