"""From a whole search body to a plan: the query, and what reorders its hits."""

from collections.abc import Mapping
from typing import Any

from ranktune.errors import NotReplayableError
from ranktune.index.keys import Everything, Order
from ranktune.scoring.arithmetic import MEAN, SCALE
from ranktune.scoring.combiners import DIS_MAX, MINIMUM, PRODUCT, SUM
from ranktune.scoring.dsl.body_keys import HARMLESS, REPLAYED
from ranktune.scoring.dsl.clauses import parse_clause
from ranktune.scoring.dsl.context import Context, listed, single, value
from ranktune.scoring.dsl.emit import Emitter
from ranktune.scoring.tree import BY_SCORE, Branch, Node, Plan, Rescore, SortKey

_RESCORE_MODES = {"total": SUM, "multiply": PRODUCT, "avg": MEAN, "max": DIS_MAX, "min": MINIMUM}
_DEFAULT_WINDOW = 10


def plan_of(body: Mapping[str, Any], context: Context, emitter: Emitter) -> Plan:
    for key in body.keys() - REPLAYED - HARMLESS:
        raise NotReplayableError(f'the search body has "{key}", which only the engine can apply')
    query, min_score = _lift_min_score(body["query"], body.get("min_score"))
    root = emitter.tree(parse_clause(context, query))
    if "post_filter" in body:
        kept = emitter.filter(parse_clause(context, body["post_filter"]))
        root = Branch(SUM, must=(root,), filter=(kept,))
    try:
        return Plan(
            root,
            None if min_score is None else single(min_score),
            _sort(body["sort"], context) if body.get("sort") else (BY_SCORE,),
            _order(body["collapse"]["field"], False, context) if body.get("collapse") else None,
            _rescore(body["rescore"], root, context, emitter) if body.get("rescore") else None,
        )
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        reason = "min_score, sort, collapse or rescore has a form that only the engine may know"
        raise NotReplayableError(reason) from error


def _lift_min_score(query: Any, min_score: Any) -> tuple[Any, Any]:
    """The `min_score` of a `function_score` at the top does what the body's own would."""
    inner = query.get("function_score") if isinstance(query, dict) else None
    if min_score is None and isinstance(inner, dict) and "min_score" in inner:
        rest = {key: each for key, each in inner.items() if key != "min_score"}
        return {"function_score": rest}, inner["min_score"]
    return query, min_score


def _sort(written: Any, context: Context) -> tuple[SortKey, ...]:
    keys: list[SortKey] = []
    for entry in listed(written):
        for name, how in ({entry: {}} if isinstance(entry, str) else entry).items():
            how = {"order": how} if isinstance(how, str) else how
            descending = how.get("order", "desc" if name == "_score" else "asc").lower() == "desc"
            mode = how.get("mode", "max" if descending else "min")
            missing = how.get("missing", "_last")
            plain = how.keys() <= {"order", "mode", "missing", "unmapped_type", "format"}
            if not plain or mode not in ("min", "max") or missing not in ("_first", "_last"):
                raise NotReplayableError(f'the sort on "{name}" is more than an order of values')
            if (
                name == "_doc"
                and not descending
                and len(context.vocabulary.source.shard_sizes) == 1
            ):
                return tuple(keys) or (SortKey(Everything(), False),)
            if name == "_score":
                keys.append(SortKey(None, descending))
            elif context.schema.field(name) or "unmapped_type" not in how:
                order = _order(name, mode == "max", context)
                keys.append(SortKey(order, descending, missing == "_first"))
    return tuple(keys) or (SortKey(Everything(), False),)


def _order(name: str, greatest: bool, context: Context) -> Order:
    field = context.schema.field(name)
    if field is None and name != "_id":
        raise NotReplayableError(f'hits are sorted or collapsed by "{name}", not a mapped field')
    return Order(field.name if field else name, greatest)


def _rescore(written: Any, root: Node, context: Context, emitter: Emitter) -> Rescore:
    rescorers = listed(written)
    if len(rescorers) > 1 or "query" not in rescorers[0]:
        raise NotReplayableError("only a single rescore by a query can be replayed")
    how = rescorers[0]["query"]
    second = emitter.tree(parse_clause(context, how["rescore_query"]))
    first = Branch(SCALE, must=(root,), parameter=value(how.get("query_weight", 1)))
    second = Branch(SCALE, must=(second,), parameter=value(how.get("rescore_query_weight", 1)))
    inside = Branch(_RESCORE_MODES[how.get("score_mode", "total")], (second,), (first,))
    return Rescore(int(rescorers[0].get("window_size", _DEFAULT_WINDOW)), inside, first)
