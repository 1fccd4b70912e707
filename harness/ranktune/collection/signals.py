"""Whether the fields that --sort, --popularity and --recency name hold what they need."""

from ranktune.collection.cells import quoted
from ranktune.collection.profile import Profile
from ranktune.errors import InputError
from ranktune.options import Options

_NUMBERS = (
    "Write each value as a plain number, with no quotes in JSON and blank or null where it is"
    " missing, or give the field a numeric type in --mapping."
)
_DATES = (
    "Write each value as 2024-12-31 or 2024-12-31T23:59:00Z, or give the field the type date and"
    " its format in --mapping."
)


def check_signals(options: Options, profile: Profile) -> None:
    """For an index that is made without the user's own mapping."""
    for flag, name, fix in (
        ("--popularity", options.popularity, _NUMBERS),
        ("--recency", options.recency, _DATES),
    ):
        if (field := profile.fields.get(name or "")) and field.example:
            raise InputError(
                f"{flag}: {quoted(name)} holds text, such as {quoted(field.example)}. {fix}"
            )
    name = (options.sort or "").partition(":")[0]
    if (field := profile.fields.get(name)) and field.resembles:
        raise InputError(
            f"--sort: {quoted(name)} holds text, such as {quoted(field.example)}, and would be"
            f" sorted by the alphabet. {_NUMBERS if field.resembles == 'number' else _DATES}"
            f" For alphabetical order, sort by {name}.keyword."
        )
