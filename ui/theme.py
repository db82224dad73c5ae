"""The colours of every screen. None of them carries a meaning alone."""

Colour = tuple[int, int, int]

BACKGROUND: Colour = (17, 21, 26)
PANEL: Colour = (29, 35, 43)
RAISED: Colour = (45, 54, 66)
OUTLINE: Colour = (78, 91, 108)
TEXT: Colour = (236, 239, 242)
MUTED: Colour = (158, 169, 182)
FAINT: Colour = (112, 124, 139)
ACCENT: Colour = (255, 200, 61)
GOOD: Colour = (112, 214, 160)
BAD: Colour = (255, 128, 104)
