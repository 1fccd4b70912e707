"""The base class of a similarity that the engine runs as a Painless script."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from numpy import float32

from ranktune.scoring.similarity import Similarity


@dataclass(frozen=True)
class ScriptedSimilarity(Similarity):
    """The engine works a script out in double and rounds once, so `score` has to do the same."""

    painless: ClassVar[str]
    """Statements that return the score. They find each parameter as a double of its name."""

    def engine_form(self, values: tuple[float, ...]) -> dict[str, Any]:
        # A similarity's script cannot take parameters, so they are written into it: as floats,
        # since that is how `score` receives them.
        declarations = [
            f"double {parameter.name} = {float32(value)!s}f;"
            for parameter, value in zip(self.parameters, values, strict=True)
        ]
        source = "\n".join([*declarations, *map(str.strip, self.painless.strip().splitlines())])
        return {"type": "scripted", "script": {"source": source}}

    def values_in(self, source: str) -> tuple[float, ...]:
        """The values that `engine_form` wrote into a script, and defaults for the rest."""
        written = dict(
            re.findall(r"^double (\w+) = (-?\d+(?:\.\d+)?(?:e[-+]\d+)?)f;$", source, re.M)
        )
        return tuple(float(written.get(each.name, each.default)) for each in self.parameters)
