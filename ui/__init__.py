"""Window, text, widgets, keys and sound. Knows no game."""

import importlib.util
import os
import sys

from net.cli import Failure

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")


def require_pygame() -> None:
    """Call before importing anything that draws."""
    if importlib.util.find_spec("pygame") is None:
        package = "pygame-ce" if sys.version_info >= (3, 14) else "pygame"
        raise Failure(f"the window needs pygame; install it with: python -m pip install {package}")
