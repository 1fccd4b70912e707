"""`search` and `explain` on a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

_WIDEST_PART = 100
_CONDITIONS = {"filter": "filter: ", "must_not": "must not: "}


def hits_text(found: Mapping[str, Any]) -> str:
    hits = found["hits"]
    if not hits:
        return f'No document matches "{_plain(found["query"])}".'
    width = max(len(hit["id"]) for hit in hits)
    rows = [("rank", "score", "id", "title")]
    rows += [(hit["rank"], f"{hit['score']:.4f}", hit["id"], hit["title"]) for hit in hits]
    return "\n".join(
        _plain(f"{rank:>4} {score:>9}  {doc:<{max(width, 2)}}  {title}").rstrip()
        for rank, score, doc, title in rows
    )


def explanation_text(explained: Mapping[str, Any]) -> str:
    score, engine_score = explained["score"], explained["engine_score"]
    if score is None:
        outcome = f'It does not match "{explained["query"]}".'
    else:
        place = f", at rank {explained['rank']}" if explained["rank"] else ""
        outcome = f'It scores {score} for "{explained["query"]}"{place}.'
    if engine_score is not None:
        same = engine_score == score
        outcome += (
            " The engine agrees to the bit." if same else f" The engine gives {engine_score}."
        )
    heading = [f"{explained['id']}  {explained['title']}".rstrip(), outcome, ""]
    return "\n".join(map(_plain, [*heading, *_lines(explained["explanation"], "", "")]))


def _lines(part: Mapping[str, Any], first: str, rest: str, scored: bool = True) -> Iterator[str]:
    condition, children = _CONDITIONS.get(part["role"], ""), part["children"]
    scored = scored and not condition
    number = "-" if part["score"] is None else f"{part['score']:.4f}" if scored else "yes"
    text = part["description"][:_WIDEST_PART] if scored or not children else "these clauses"
    if scored and part["details"]:
        text += f"  ({', '.join(f'{n} {value:.10g}' for n, value in _rounded(part['details']))})"
    yield f"{number:>9}  {first}{condition}{text}"
    for index, child in enumerate(children, 1):
        branch, onward = ("└ ", "  ") if index == len(children) else ("├ ", "│ ")
        yield from _lines(child, rest + branch, rest + onward, scored)


def _rounded(details: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    for name, value in details.items():
        yield name, value if value % 1 == 0 else float(f"{value:.5g}")


def _plain(line: str) -> str:
    """A document's text must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)
