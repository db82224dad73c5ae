"""The example programs. The computer's fortresses run them too."""

from pathlib import Path

SOURCES = {
    path.stem: path.read_text(encoding="utf-8")
    for path in sorted(Path(__file__).parent.glob("*.droid"))
}
