"""The maps that the lab shows a client, as frames and as pictures for a person."""

from __future__ import annotations

from protocol import Snapshot, encode_objects, encode_terrain
from world import Direction, Tank, Terrain

_SYMBOLS = {"R": ". ", "G": '""', "S": "~~", "O": "oo", "X": "##"}
_ARROWS = dict(zip(Direction, "^v<>", strict=True))
_LEGEND = '. road  "" grass  ~~ swamp  oo obstacle  ## wall  * shot  Y your tank  T another'


def terrain_of(*rows: str) -> Terrain:
    return Terrain(len(rows[0]), len(rows), "".join(rows).encode())


def frame_of(snapshot: Snapshot) -> bytes:
    return encode_terrain(snapshot.terrain) + encode_objects(snapshot.tanks, snapshot.shots)


def picture_of(snapshot: Snapshot, mine: Tank | None) -> str:
    terrain = snapshot.terrain
    marks = dict.fromkeys(snapshot.shots, "* ")
    marks |= {t.cell: ("Y" if t is mine else "T") + _ARROWS[t.hull] for t in snapshot.tanks}
    rows = [
        "".join(
            marks.get((x, y)) or _SYMBOLS[chr(terrain.at((x, y)))] for x in range(terrain.width)
        )
        for y in range(terrain.height)
    ]
    return "\n".join([*rows, "", _LEGEND, *([f"Your health is {mine.health}."] if mine else [])])
