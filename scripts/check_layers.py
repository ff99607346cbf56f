"""Checks that includes point one way, as docs/architecture.md draws them."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# What each folder of src/ stands on. It may include these, and all that they stand on.
LAYERS = {
    "platform": [],
    "base": ["platform"],
    "simd": ["base"],
    "type": ["base"],
    "flatbuf": ["base"],
    "codec": ["base"],
    "io": ["base"],
    "array": ["simd", "type"],
    "validate": ["array"],
    "builder": ["validate"],
    "cdata": ["builder"],
    "ipc": ["builder", "codec", "flatbuf", "io"],
    "text": ["builder", "io"],
}
PUBLIC_ONLY = ["cli", "examples", "include", "python"]
INCLUDE = re.compile(r'^\s*#\s*include\s+"(?:\.\./)*(?:src/)?(\w+)/', re.MULTILINE)


def reachable(layer: str) -> set[str]:
    """The layer and all below it."""
    return {layer}.union(*(reachable(lower) for lower in LAYERS[layer]))


def violations(folder: Path, allowed: set[str]) -> Iterator[str]:
    for path in sorted(folder.rglob("*")):
        if path.suffix in {".c", ".h", ".inc"}:
            for layer in INCLUDE.findall(path.read_text(encoding="utf-8")):
                if layer in LAYERS and layer not in allowed:
                    yield f"{path.relative_to(ROOT)} may not include from src/{layer}"


def main() -> int:
    found: list[str] = []
    for folder in sorted((ROOT / "src").iterdir()):
        if folder.name in LAYERS:
            found += violations(folder, reachable(folder.name))
        else:
            found.append(f"src/{folder.name} is not a known layer")
    for name in PUBLIC_ONLY:
        found += violations(ROOT / name, set())
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
