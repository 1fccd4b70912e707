from dataclasses import replace

import numpy as np
import pytest
from ranktune.errors import InputError
from ranktune.options import Options
from ranktune.scoring.bm25 import K1, B
from ranktune.scoring.ranking import Knob
from ranktune.scoring.settings import Case
from ranktune.scoring.similarity import Range
from ranktune.scoring.values import Parameter
from ranktune.tuning.space import DEFAULT_SIZE, MOST_CASES, build_space

BOOST = Range("boost", 1.0, sweep="0.5,1,2,4")
KNOBS = [
    Knob("k1", 1.2, "reopen", K1),
    Knob("b", 0.75, "reopen", B),
    Knob("title.boost", 3.0, range=BOOST),
    Knob("tie_breaker", 0.0, range=Range("tie_breaker", 0.0, high=1.0)),
    Knob("promoted.weight", 10.0, range=BOOST, business_rule=True),
    Knob("type", "best_fields"),
]


def space_of(knobs=KNOBS, **options):
    baseline = {knob.name: knob.baseline for knob in knobs}
    return build_space({knob.name: knob for knob in knobs}, baseline, Options(**options))


def rows_of(space):
    return [tuple(setting[name] for name in space.names) for setting in space.settings()]


def test_a_grid_holds_exactly_what_was_asked_for():
    sweep = {
        "k1": "0.1:4:0.1",
        "b": "0:1:0.05",
        "title.boost": "0.5:5:0.5",
        "tie_breaker": "0:0.9:0.1",
    }
    settings = space_of(sweep=sweep).settings()
    assert len(np.unique([settings.columns[name] for name in sweep], axis=1).T) == 84_000
    assert list(settings.row(83_999).values()) == [4, 1, 5, 0.9, 10, "best_fields"]


def test_text_values_and_named_business_rules_are_swept():
    space = space_of(sweep={"type": "phrase,cross_fields", "promoted.weight": [1]})
    assert rows_of(space) == [("phrase", 1), ("cross_fields", 1)]


def test_the_default_space_holds_the_baseline_and_no_business_rule():
    space = space_of()
    assert space.names == ("k1", "b", "title.boost")
    assert (1.2, 0.75, 3.0) in rows_of(space)


def test_frozen_set_held_and_dear_knobs_stay_out_of_the_default_space():
    assert space_of(freeze=("b",), set={"k1": 1.2}).names == ("title.boost",)
    cheap = space_of(allow="query")
    assert cheap.names == ("title.boost",)
    assert cheap.notes == ("Held fixed: k1, b (a change needs --allow reopen).",)
    held = space_of([Knob("k1", 1.2, "reopen", K1, held="a fuzzy clause uses it"), *KNOBS[1:]])
    assert held.notes == (
        "Held fixed: k1 (a fuzzy clause uses it; --sweep would try values on the engine).",
    )


def test_a_users_index_is_not_reindexed_unasked():
    knobs = [Knob("title.k1", 1.2, "reindex", K1), *KNOBS[1:]]
    assert "title.k1" not in space_of(knobs, index="shop").names
    assert "title.k1" in space_of(knobs, index="shop", allow="reindex").names


def test_many_knobs_are_sampled_and_each_is_also_moved_alone():
    knobs = KNOBS[:2] + [Knob(f"f{number}.boost", 1.0, range=BOOST) for number in range(40)]
    rows = rows_of(space_of(knobs))
    assert len(set(rows)) == len(rows) == DEFAULT_SIZE
    assert rows == rows_of(space_of(knobs))
    assert {(1.2, 0.75, *[1.0] * 39, 4.0), (3.0, 0.0, *[1.0] * 40)} <= set(rows)
    assert len(space_of(knobs, budget=50).settings()) == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweep": {"b": "0:2:0.5"}}, "b = 2 is out of range"),
        ({"sweep": {"k1": "-1,1"}}, "k1 = -1 is out of range"),
        ({"sweep": {"k1": "1,inf"}}, "cannot be infinite"),
        ({"sweep": {"titel.boost": "1"}}, 'Did you mean "title.boost"'),
        ({"freeze": ("kl",)}, '--freeze: there is no knob "kl"'),
        ({"freeze": ("b",), "sweep": {"b": "1"}}, "both --sweep and --freeze"),
        ({"freeze": ("k1", "b", "title.boost")}, "nothing to tune"),
        ({"allow": "query", "sweep": {"b": "1"}}, "needs --allow reopen"),
        ({"allow": "reindx"}, 'Did you mean "reindex"'),
        ({"budget": 0}, "--budget 0"),
        ({"max_slowdown": float("nan")}, "--max-slowdown"),
        ({"sweep": {"k1": "1:1e15:1"}}, "1,000,000,000,000,000 settings.*limit is 5,000,000"),
        ({"sweep": {"k1": "0:1:1e-999", "b": "0:1:1e-999"}}, r"1\.0e\+1998 settings"),
    ],
)
def test_bad_options_are_refused_before_any_grid_is_made(options, message):
    with pytest.raises(InputError, match=message):
        space_of(**options)


def test_the_default_space_keeps_to_few_shapes_of_the_query():
    space = space_of([Knob(name, 1.0, range=BOOST) for name in "abcdefgh"])
    case = Case(space.baseline)
    case.pin("a")
    for name in "bcdefg":
        case.equals(Parameter(name), 1)
    rows = rows_of(replace(space, case=case))
    assert rows[0] == (1,) * 8
    assert len({(a, *(each == 1 for each in rest)) for a, *rest, _ in rows}) == MOST_CASES
    assert len(set(rows)) == len(rows) > 1000
    assert all(len(set(column)) == 4 for column in zip(*rows, strict=True))


def test_a_model_with_no_parameters_says_so():
    with pytest.raises(InputError, match="no parameters"):
        space_of([])
