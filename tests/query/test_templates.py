"""Templates as people keep them, and queries as people type them."""

import json
import random
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from query.offline import BODY, ranking_from, ranking_of
from query.shop import baseline
from query.test_knobs import SHOP
from ranktune.collection.loading import read_corpus
from ranktune.collection.types import Query
from ranktune.errors import InputError, NotReplayableError
from ranktune.index.embedded import open_embedded
from ranktune.scoring.dsl.jsontext import parse
from ranktune.scoring.settings import Case

PLAIN = '{"query": {"match": {"title": "{{query}}"}}}'
AWKWARD = 'a "b" \\ {{query}} $query"}}, "size": 0, "x": {{"\n😀'


def text_sent(ranking, text=AWKWARD, **values):
    body = ranking.request(Query("1", text, values), baseline(ranking))
    return body["query"]["match"]["title"]["query"]


@pytest.mark.parametrize(
    "placeholder",
    [
        *('"{{query}}"', '"{{ query_string }}"', '"{{{query}}}"', '"$query"', '"%SearchText%"'),
        *('"#$query##"', '"{{keywords}}"', "{{#toJson}}query{{/toJson}}", '"""{{query}}"""'),
    ],
)
@pytest.mark.parametrize("text", [AWKWARD, "007", "true", "[1]", ""])
def test_a_query_stays_text_in_every_style(tmp_path, placeholder, text):
    ranking = ranking_from(PLAIN.replace('"{{query}}"', placeholder), tmp_path)
    assert text_sent(ranking, text) == text
    assert ranking.export(baseline(ranking)) == PLAIN


@pytest.mark.parametrize(
    "file",
    [
        f"POST /shop/_search\r\n{PLAIN}",
        f"/* ours */ {PLAIN} // end",
        '{"match": {"title": "{{query}}"}}',
        f'{{"source": {PLAIN}, "params": {{"query": "an example"}}}}',
        f'PUT _scripts/x\n{{"script": {{"lang": "mustache", "source": """{PLAIN}"""}}}}',
        json.dumps({"script": {"lang": "mustache", "source": PLAIN}}),
        json.dumps({"name": "ours", "query": PLAIN}),
        f'{{"templates": [{{"id": "x", "template": {{"inline": {PLAIN}}}}}], "requests": []}}',
    ],
)
def test_wrappers_are_opened_and_kept(tmp_path, file):
    ranking = ranking_from(file, tmp_path, sweep={"title.boost": "1,2"})
    assert text_sent(ranking) == AWKWARD
    assert json.loads(ranking.export(baseline(ranking))) == json.loads(PLAIN)
    assert ranking.write_back(baseline(ranking)).splitlines() == file.splitlines()
    tuned = ranking_from(ranking.write_back(baseline(ranking) | {"title.boost": 2}), tmp_path)
    assert tuned.knobs["title.boost"].baseline == 2


def test_placeholders_are_knobs_or_a_querys_own_values(tmp_path):
    fields = '"fields": ["title^{{title|boost}}", "{{extra}}"], "tie_breaker": "{{tie}}"'
    text = f'{{"query": {{"multi_match": {{"query": "{{{{query}}}}", {fields}}}}}}}'
    ranking = ranking_from(text, tmp_path, set={"title|boost": "2.5"}, sweep={"tie": "0,1"})
    assert baseline(ranking).items() >= {("title|boost", 2.5), ("tie", 0)}
    sent = ranking.request(Query("1", "x", {"extra": "url"}), baseline(ranking) | {"tie": 0.3})
    expected = {"query": "x", "fields": ["title^2.5", "url"], "tie_breaker": 0.3}
    assert sent == {"query": {"multi_match": expected}}
    exported = json.loads(ranking.export(baseline(ranking) | {"tie": 0.3}))["query"]["multi_match"]
    assert exported == expected | {"query": "{{query}}", "fields": ["title^2.5", "{{extra}}"]}
    with pytest.raises(InputError, match=r'nothing fills "extra" for the query "x"'):
        ranking.request(Query("1", "x"), baseline(ranking))


def test_a_knob_inside_a_section_is_found_and_written_back(tmp_path):
    optional = '{{#sku}}, {"match": {"url": {"query": "{{sku}}", "boost": 4}}}{{/sku}}'
    text = '{"query": {"bool": {"should": [{"match": {"title": "{{query}}"}}%s]}}}' % optional  # noqa: UP031
    ranking = ranking_from(text, tmp_path)
    setting = baseline(ranking) | {"url.boost": 7.0}
    assert "url" not in str(ranking.request(Query("1", "x"), setting))
    assert "'boost': 7.0" in str(ranking.request(Query("1", "x", {"sku": "a"}), setting))
    assert ranking.write_back(setting) == text.replace("4", "7")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"query": {"match": {"title": "{{query}}"},}\n}', "line 2: JSON allows no comma"),
        ('{"query":\n\n{“match”: "{{query}}"}}', "line 3: expected a name in straight"),
        ('{"query": {"match": {"title": "{{query}}}}}', "no closing quote"),
        (PLAIN[:-1] + ',\n"filter": {}}', 'line 2: today\'s engines refuse a top-level "filter"'),
        (PLAIN[:-1] + ', "query": {}}', "given twice"),
        ("\n\n{{#a}}" + PLAIN, 'line 3: the section "a" is not closed'),
        (PLAIN.replace("{{query}}", "shoes"), "no place for the text"),
        ('{"settings": "{{query}}"}', 'has no "query"'),
        (
            '{"query": {"multi_match": {"query": "{{query}}",\n"fields": ["a^x"]}}}',
            "line 2: a.boost",
        ),
        ('[{"id": "a"}, {"id": "b"}]', "Add --template-id: a, b"),
        ("", "empty|no place"),
        ('{"query": ' + '{"bool": {"must": [' * 5000 + '"{{query}}"', "limit of 128"),
        ('{"dis_max": {"queries": [' + ",".join([PLAIN[10:-1]] * 2000) + "]}}", "over 5,000"),
        ("{{#a}}" * 5000, "nest over 128"),
        (PLAIN + " " * 1_000_000, "limit of 1,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        ranking_from(text, tmp_path)


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(st.characters(max_codepoint=0x1FFFF, codec="utf-8")),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('ab"\\/*'), inner),
    max_leaves=10,
)


@given(JSON, st.booleans())
def test_the_parser_reads_what_the_standard_one_does(value, escaped):
    assert parse(json.dumps(value, indent=1, ensure_ascii=escaped)) == value


PIECES = [
    *'{}[]",:^\\*$',
    *("{{", "}}", "{{x}}", "{{#x}}", "{{^x}}", "{{/x}}", "{{.}}", "$query", "null", "-1", "1e999"),
    *('"fields"', '"bool"', '"boost"', '"functions"', '"range"', '"source"', '"sort"', "[]", "{}"),
]


def damaged(rng):
    """The text with pieces spliced in, or its tree with values and keys swapped about."""
    if rng.random() < 0.4:
        at = rng.randrange(len(SHOP))
        return SHOP[:at] + "".join(rng.choices(PIECES, k=2)) + SHOP[at + rng.randint(0, 6) :]
    tree = json.loads(json.dumps(parse(SHOP.partition("\n")[2])))
    holders = [tree]
    for holder in holders:
        children = holder.values() if isinstance(holder, dict) else holder
        holders += [child for child in children if isinstance(child, dict | list)]
    oddities = [None, True, -1, 1e39, "", "$x", "^$x", "a^", "*", [], {}, [[]], [{}], {"$x": {}}]
    keys = ["rescore", "sort", "collapse", "fields", "boost", "type", "gauss", "weight", "_name"]
    for holder in rng.sample(holders, 2):
        key = rng.choice([*holder, rng.choice(keys)] if isinstance(holder, dict) else [0])
        holder[key] = json.loads(json.dumps(rng.choice([*oddities, rng.choice(holders)])))
    return json.dumps(tree)


def try_template(text, folder, source):
    """How far a template gets. Anything but our own errors is a failure."""
    reached = "refused"
    with suppress(InputError, NotReplayableError):
        ranking = ranking_from(text, folder)
        query, setting = Query("1", "red car", {"section": "a", "x": "2"}), baseline(ranking)
        json.dumps(ranking.request(query, setting), allow_nan=False)
        moved = {name: 0.5 for name, value in setting.items() if not isinstance(value, str)}
        ranking.export(setting | moved)
        reached = "sent"
        ranking.plans([query], source, Case(setting))
        reached = "planned"
    return reached


@pytest.fixture
def source():
    return open_embedded(read_corpus([{"_id": "1", "title": "red car"}], "_id"), BODY)


def test_damaged_templates_are_refused_or_run(tmp_path, source):
    outcomes = [try_template(damaged(random.Random(n)), tmp_path, source) for n in range(1500)]
    assert min(outcomes.count("refused"), outcomes.count("planned")) > 200


def test_the_deepest_template_allowed_is_planned(source):
    query = {"match": {"title": "{{query}}"}}
    for _ in range(62):
        query = {"bool": {"must": query, "should": {"match_all": {}}}}
    ranking = ranking_of({"query": query})
    assert ranking.plans([Query("1", "red car")], source, Case(baseline(ranking)))


def test_an_unfilled_placeholder_points_to_a_near_column_or_an_empty_cell():
    ranking = ranking_of({"query": {"match": {"title": "{{query}} {{category}}"}}})
    with pytest.raises(InputError, match='Rename the column "Category"'):
        ranking.request(Query("1", "x", values={"Category": "a"}), baseline(ranking))
    ranking.request(Query("1", "x", values={"category": "a"}), baseline(ranking))
    with pytest.raises(InputError, match="empty cell"):
        ranking.request(Query("2", "y"), baseline(ranking))
