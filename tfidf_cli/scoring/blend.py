"""The weights of the default scheme. `search.blend` has its formula, which needs a query's words and a chunk's text."""

from typing import NamedTuple


class Model(NamedTuple):
    """The weight of each part, beside 1 for the chunk's own text, and then the settings that scale all the parts."""

    document: float = 2.0
    title: float = 1.5
    heading: float = 0.2
    defines: float = 6.0
    name: float = 12.0
    order: float = 4.0
    message: float = 2.0
    near: float = 0.4
    exact: float = 1.2
    burst: float = 0.5
    pieces: float = 0.5  # what the pieces of an identifier weigh when the index has it whole
    role: float = 0.55  # what tests, changelogs, and vendored and generated files weigh unless they are asked for


KEYS = dict.fromkeys(Model._fields, (0.0, 100.0)) | {"burst": (0, 2), "pieces": (0.01, 1), "role": (0.01, 1)}
