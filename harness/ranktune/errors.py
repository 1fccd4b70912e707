"""The errors that users see. Each carries the exit status of the command-line contract."""

from collections.abc import Iterable


class RanktuneError(Exception):
    """A failure with a message that names the place and the fix."""

    exit_status = 2


class InputError(RanktuneError):
    """A bad option or file."""


class EngineError(RanktuneError):
    """The engine failed or is out of reach."""

    exit_status = 3


class NotReplayableError(RanktuneError):
    """The query or index holds something that only the engine can score; the message says what."""


class PostingsUnavailableError(NotReplayableError):
    """Scripts are forbidden or the postings are too many, so only a pool can be replayed."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that leads from a misspelt name to the right one."""
    from difflib import get_close_matches

    names = list(known)
    if close := get_close_matches(name, names, n=1):
        return f'Did you mean "{close[0]}"?'
    shown = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return f"Choose from: {shown}." if names else "There are none to choose from."
