"""The plan of `apply`, in the form that Kibana's and OpenSearch Dashboards' consoles take."""

import json
import shlex
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

_LONGEST_BODY = 2000
_EFFECTS = {
    "query": "{index} has these settings already, so it stays as it is.",
    "reopen": "{index} must close for a moment, and cannot be searched or written to meanwhile.",
    "reindex": "{index} must be rebuilt as {new_index}, because {rebuild_reason}. "
    "Pause its writers first. The old index is kept.",
    "alias": "The alias {index} moves back. What was written since stays in the newer index.",
}


def deployment_text(plan: dict[str, Any]) -> str:
    lines = [_EFFECTS[plan["cost"]].format_map(plan)]
    if plan["requests"]:
        lines += ["", f"Requests to {plan['engine']}:", *_console(plan["requests"])]
    if plan["undo"] and plan["verdict"]:
        lines += ["", "To undo:", *_console(plan["undo"])]
    return "\n".join([*lines, "", *_next_steps(plan)]).rstrip()


def _next_steps(plan: dict[str, Any]) -> Iterator[str]:
    if plan["requests"] and not plan["applied"]:
        flags = "--yes" if plan["verdict"] in ("adopt", None) else "--yes --force"
        unproven = f"The verdict is {plan['verdict']}. " if "force" in flags else ""
        yield f"Nothing has changed. {unproven}Add {flags} to send these requests."
    elif plan["requests"]:
        yield "Done."
    if plan["undo_file"]:
        undo = shlex.join([plan["undo_file"], "--engine", plan["engine"]])
        yield f"To go back: ranktune apply {undo} --yes"
    if plan["new_index"] and not plan["undo"]:
        yield f"{plan['index']} is no alias: point your application at {plan['new_index']}."
    if plan["verdict"]:
        yield "Boosts and the query's shape are in query.json, which your application has to send."


def _console(requests: list[dict[str, Any]]) -> Iterator[str]:
    for request in requests:
        query = f"?{urlencode(request['params'])}" if request["params"] else ""
        yield f"  {request['method']} {request['path']}{query}"
        if request["body"] is not None:
            body = json.dumps(request["body"], ensure_ascii=False)
            cut = "... (--json prints it all)" if len(body) > _LONGEST_BODY else ""
            yield f"  {body[:_LONGEST_BODY]}{cut}"
