"""Switches and numbers given to the Python functions as text."""

import inspect

import numpy as np
import pytest
import ranktune

FUNCTIONS = [
    each for name in ranktune.__all__ if inspect.isfunction(each := getattr(ranktune, name))
]
OWN = [
    pytest.param(function, name, id=f"{function.__name__}-{name}")
    for function in FUNCTIONS
    for name, parameter in inspect.signature(function).parameters.items()
    if isinstance(parameter.default, int | float) or parameter.annotation == int | None
]


@pytest.mark.parametrize(("function", "name"), OWN)
def test_other_text_is_refused_before_any_work(function, name):
    with pytest.raises(ranktune.InputError, match=f"{name} cannot be 'no'"):
        function(**{name: "no"})


@pytest.mark.parametrize("update", ["false", "False", "0", np.False_, None])
def test_a_switch_that_says_false_keeps_the_baseline(recipes, tmp_path, update):
    baseline = tmp_path / "baseline.json"
    options = {"collection": recipes, "engine": "embedded", "baseline": baseline}
    ranktune.gate(**options, update="true")
    before = baseline.read_bytes()
    options |= {"update": update, "set": {"k1": 0}}
    assert not ranktune.gate(**options, max_drop="0").passed
    assert ranktune.gate(**options, max_drop="0.5").passed
    assert baseline.read_bytes() == before
