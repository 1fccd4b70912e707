from decimal import Decimal

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ranktune.errors import InputError
from ranktune.tuning.ranges import Steps, count_of, parse_values


@pytest.mark.parametrize(
    ("given_values", "expected"),
    [
        ("0:0.3:0.1", [0, 0.1, 0.2, 0.3]),
        (" .5 : 1.5 : .5 ", [0.5, 1, 1.5]),
        ("0:1:0.3", [0, 0.3, 0.6, 0.9]),
        ("2:2:1", [2]),
        ("1e2:3E2:1e2", [100, 200, 300]),
        ("1, 2,2.0,", [1, 2]),
        ("0.75", [0.75]),
        (0.75, [0.75]),
        ([0.9, "1.2"], [0.9, 1.2]),
        (np.array([0.1, 0.7], dtype=np.float32), [0.1, 0.7]),
        (range(1, 6, 2), [1, 3, 5]),
    ],
)
def test_values_are_read_as_typed(given_values, expected):
    assert list(parse_values("k1", given_values)) == expected


def test_a_text_knob_keeps_its_text():
    assert parse_values("msm", "1, 2<75%,100%", numeric=False) == ("1", "2<75%", "100%")
    assert parse_values("fuzziness", "AUTO:3", numeric=False) == ("AUTO:3",)
    assert parse_values("fields", ["a,b", "c"], numeric=False) == ("a,b", "c")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no values"),
        ("0:1", "not LOW:HIGH:STEP"),
        ("0:1:0", "more than 0"),
        ("0:1:-0.1", "more than 0"),
        ("1:0:0.1", "ends before it starts"),
        ("0:0.1:1", "longer than the range"),
        ("0,5:2:0,1", "decimal points"),
        ("0.5;1", "not a number"),
        ("nan", "not a number"),
        ("0:inf:1", "not a number"),
        ("1e39", "more than the engine can hold"),
        ("0:1:1e-99999999999", "not a number"),
        ("1/3", "not a number"),
    ],
)
def test_a_bad_range_names_its_cause(text, cause):
    with pytest.raises(InputError, match=f"--sweep k1.*{cause}"):
        parse_values("k1", text)


@given(
    st.decimals(-100, 100, places=3),
    st.decimals(Decimal("0.001"), 10, places=3),
    st.integers(0, 60),
)
def test_steps_are_the_decimals_that_a_person_would_write(low, step, steps):
    values = parse_values("x", f"{low}:{low + steps * step}:{step}")
    assert list(values) == [float(low + index * step) for index in range(steps + 1)]


PIECES = st.sampled_from([*"0123456789::,,..+-eE _", "inf", "nan", "999", "٣", "²", "\0", "9" * 50])


@settings(max_examples=600)
@given(st.lists(PIECES, max_size=12).map("".join) | st.text(max_size=12), st.booleans())
@example("0:1e38:1e-999", True)
@example("9" * 5000, True)
def test_any_text_gives_values_or_a_short_message(text, numeric):
    try:
        values = parse_values("x", text, numeric)
    except InputError as error:
        message = str(error)
    else:
        assert count_of(values) >= 1
        assert not isinstance(values, Steps) or np.isfinite(values.ends).all()
        return
    assert message.startswith("--sweep x")
    assert len(message) < 300
