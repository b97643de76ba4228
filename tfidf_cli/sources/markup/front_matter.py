"""Read the YAML or TOML block that opens a note or a page."""

import re
from itertools import accumulate

MAX_BYTES = 64 << 10
_MAX_NESTING = 50  # libyaml's composer recurses in C, where nothing would stop it

_BLOCK = rb"(?s)(---|\+\+\+)[ \t]*+\n(?=\s*+(?:#|[^\n]*?[:=\]]))(.*?\n)(?:\1|\.\.\.)[ \t]*+(?:\n|\Z)"
_NAMES = {"tags": "tag", "authors": "author"}


def front_matter(text: bytes) -> tuple[int, list[tuple[object, object]], str]:
    """Return the length of the block, its keys and values, and why they could not be read, if so."""
    if not text.startswith((b"---", b"+++")) or not (block := re.match(_BLOCK, text)):
        return 0, [], ""
    if block.end() > MAX_BYTES:
        return block.end(), [], f"no fields: the front matter is over {MAX_BYTES >> 10} kB"
    language, load = ("YAML", _load_yaml) if block[1] == b"---" else ("TOML", _load_toml)
    try:
        mapping = load(block[2].decode())
    except RecursionError:
        return block.end(), [], "no fields: the front matter is nested too deeply"
    except ValueError:
        is_prose = not re.match(rb"\s*[\w-]+ ?[:=]", block[2])  # between two rules
        return (0, [], "") if is_prose else (block.end(), [], f"no fields: the front matter is not valid {language}")
    if not isinstance(mapping, dict):
        return 0, [], ""
    items: list[tuple[object, object]] = []
    for key, value in mapping.items():
        name = _NAMES.get(key.lower(), key.lower())
        if name == "tag" and isinstance(value, str):
            value = value.split("," if "," in value else None)
        if name == "tag" and isinstance(value, list):
            value = [tag.strip().removeprefix("#") if isinstance(tag, str) else tag for tag in value]
        if value not in ("null", "~"):
            items.append((name, value))
    return block.end(), items, ""


def _load_toml(text: str) -> object:
    import tomllib

    return tomllib.loads(text)


def _load_yaml(text: str) -> object:
    """Every scalar stays as it was written: `no` is not false, and `1.10` is not 1.1."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        steps = (
            isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            for event in yaml.parse(text, loader)
        )
        if len(text) > 500 and any(depth > _MAX_NESTING for depth in accumulate(steps)):
            raise RecursionError
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ValueError from error
