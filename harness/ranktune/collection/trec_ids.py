"""Query ids in TREC's files, whose columns are divided by spaces."""

import re
from urllib.parse import quote, unquote

from ranktune.collection.cells import quoted
from ranktune.errors import InputError

_ESCAPE = "20|09|0A|0B|0C|0D|23|25"


def escaped_query(id: str) -> str:
    """Where a query's text is its id, its spaces are written as `%20`."""
    return re.sub(rf"\s|^#|%(?={_ESCAPE})", lambda found: quote(found[0]), id, flags=re.ASCII)


def unescaped_query(id: str) -> str:
    return re.sub(f"%({_ESCAPE})", lambda found: unquote(found[0]), id) if "%" in id else id


def checked_document(id: str) -> str:
    if re.search(r"\s", id, re.ASCII):
        raise InputError(
            f"The document id {quoted(id)} holds a space, which TREC's formats cannot."
            " Use another format, or other ids (--id-field)."
        )
    return id
