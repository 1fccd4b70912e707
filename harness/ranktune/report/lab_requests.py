"""What the lab's page may send, and what answers it."""

from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct

Text = Annotated[str, Meta(max_length=10_000)]


class View(Struct):
    """All of a tab's state, so that the server keeps none and tabs cannot disturb each other."""

    model: str = ""
    setting: dict[str, float] = {}
    query: str = ""
    text: Text = ""
    doc: str = ""


class Rating(Struct):
    text: Text
    doc: str
    grade: Annotated[int, Meta(ge=0, le=9)] | None
    query: str = ""


class Answers(Protocol):
    def describe(self) -> dict[str, Any]: ...

    def sliders(self, view: View) -> list[dict[str, Any]]: ...

    def rank(self, view: View) -> dict[str, Any]: ...

    def rate(self, rating: Rating) -> None: ...

    def export(self, view: View) -> dict[str, str]: ...
