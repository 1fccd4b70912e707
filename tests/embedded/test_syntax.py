import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ranktune.errors import InputError
from ranktune.scoring.classic.syntax import Operand, parse

FIELDS = ["title", "text"]


def shape(expression):
    if isinstance(expression, Operand):
        marks = {"words": "{}", "wildcard": "<{}>", "regexp": "/{}/"}
        field = f"{expression.field}:" if expression.field else ""
        return field + marks[expression.kind].format(expression.text)
    return f"{expression.operator}({', '.join(map(shape, expression.operands))})"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a OR b AND c OR d", "OR(a, AND(b, c), d)"),
        ("(a OR b) AND c", "AND(OR(a, b), c)"),
        ("a NOT b OR c", "OR(AND(a, NOT(b)), c)"),
        ("a AND NOT b", "AND(a, NOT(b))"),
        ("NOT(a)AND b", "AND(NOT(a), b)"),
        ("a b AND c", "OR(a, AND(b, c))"),
        ("a and ANDES", "OR(a, and, ANDES)"),
        ('title:"a OR b" lib** /a(b|c)/', "OR(title:a OR b, <lib*>, /a(b|c)/)"),
        ("title:(a text:b) title: c", "OR(OR(title:a, text:b), title:c)"),
        ("Wanted: 10:30 and/or / x?", "OR(Wanted, 10:30, and/or, /, x?)"),
        ("on /slip flow/ .", "OR(on, slip flow, .)"),
        ("  ", "OR()"),
    ],
)
def test_precedence_and_operands(text, expected):
    assert shape(parse(text, FIELDS)) == expected


def test_and_can_be_the_implied_operator():
    assert shape(parse("a b OR c d", FIELDS, "AND")) == "OR(AND(a, b), AND(c, d))"


@pytest.mark.parametrize(
    ("text", "pointed_at", "problem"),
    [
        ("ayam AND (pedas OR manis", "(pedas", "never closed"),
        ("ayam) OR x", ") OR", "closes no bracket"),
        ("ayam AND OR x", "OR x", "a word is expected"),
        ("AND ayam", "AND", "a word is expected"),
        ("a ()", ")", "a word is expected"),
        ("ayam NOT", "", "ends where"),
        ('a "ayam goreng', '"ayam', "never closed"),
        ("a /ay.m", "/ay", "never closed"),
        ("a titel:ayam", "titel", 'Did you mean "title"'),
        ("a /ay(am/", "/ay(", "cannot be used"),
        ("a /a)|(b/", "/a)", "cannot be used"),
        ("a /^ayam/", "/^", "whole term"),
        ("x " * 50 + "\t(y", "(y", "never closed"),
    ],
)
def test_an_error_points_at_the_place(text, pointed_at, problem):
    with pytest.raises(InputError, match=problem) as caught:
        parse(text, FIELDS)
    _, line, caret = str(caught.value).split("\n")
    rest = line[caret.index("^") :]
    assert rest.startswith(pointed_at)
    assert text.endswith(rest)
    assert f"character {len(text) - len(rest) + 1}:" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("(" * 5000 + "a" + ")" * 5000, "nested too deeply"),
        ("NOT " * 4000 + "a", "nested too deeply"),
        ("title:" * 3000 + "a", "nested too deeply"),
        ("a " * 2000, "too many terms"),
        ("a* " * 100, "too many patterns"),
        ("a" * 1_000_000, "too long"),
        ("/((a{100}){100}){100}/", "cannot be used"),
        ("/(.*a){500}/", "too complex"),
        ("*a" * 5000, "too complex|cannot be used"),
    ],
    ids=lambda value: value[:20],
)
def test_limits(text, limit):
    with pytest.raises(InputError, match=limit):
        parse(text, FIELDS)


PIECES = ["AND", "OR", "NOT", "title:", "x:", "\ud800", *' ()"/*\\?[]{}|.a2é\n\0']


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=20).map("".join))
def test_any_text_parses_or_gets_a_place(text):
    try:
        outcome = shape(parse(text, FIELDS))
    except InputError as error:
        outcome = None
        place, _, caret = str(error).split("\n")
    assert outcome is not None or (caret.endswith("^") and "character" in place)
