"""What an engine's error means, and which errors are worth another try."""

from collections.abc import Iterator
from typing import Any

from ranktune.errors import EngineError, InputError

_BUSY_STATUSES = (408, 429, 502, 503, 504)
_LOST_NODE = {
    "connect_transport_exception",
    "illegal_index_shard_state_exception",
    "no_shard_available_action_exception",
    "node_closed_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
    "send_request_transport_exception",
    "shard_not_found_exception",
    "task_cancelled_exception",
}
_LONGEST_REASON = 600


class RefusedError(EngineError):
    """The engine answered, and would answer the same again."""

    def __init__(self, message: str, status: int, kinds: set[str], reason: str) -> None:
        super().__init__(message)
        self.status = status
        self.kinds = kinds
        """The `type` of the error and of each of its causes."""
        self.reason = reason
        self.position = 0
        """Which search of a batch it was."""


class TransientError(EngineError):
    """The engine is busy, unreachable or short of a shard. It may recover."""


class RejectedQueryError(InputError):
    """The engine cannot parse or run the search at `position` of a batch."""

    def __init__(self, reason: str, position: int) -> None:
        super().__init__(f"The engine refuses the query: {reason}. Mend the template or the query.")
        self.reason = reason
        self.position = position


def failure(place: str, status: int, error: Any) -> EngineError:
    """The exception for the `error` of a response, of a search in a batch, or of a bulk item."""
    kinds = {str(cause["type"]) for cause in _causes(error) if "type" in cause}
    reason = reason_of(error)
    message = f"{place} failed with status {status}: {reason}."
    if status in _BUSY_STATUSES or kinds & _LOST_NODE:
        return TransientError(message)
    if status == 401:
        # Some proxies echo the credentials that they refuse.
        reason = "the credentials are missing or wrong"
        message = (
            f"{place} failed: {reason}. "
            "Set RANKTUNE_USERNAME and RANKTUNE_PASSWORD, or RANKTUNE_API_KEY."
        )
    elif "search_context_missing_exception" in kinds:
        message += " The snapshot of the index was lost, as when a node stops. Run it again."
    return RefusedError(message, status, kinds, reason)


def whole_answer(place: str, answer: Any) -> dict[str, Any]:
    """A search's answer, if every shard took part in it to the end."""
    if not isinstance(answer, dict):
        raise TransientError(f"{place} gave an answer that is not JSON.")
    if "error" in answer:
        raise failure(place, answer.get("status", 500), answer["error"])
    if answer.get("timed_out"):
        raise TransientError(f"{place} timed out. Raise or remove the search's timeout.")
    shards = answer.get("_shards", {})
    # A shard with no live copy counts as neither successful nor failed.
    missing = max(shards.get("failed", 0), shards.get("total", 0) - shards.get("successful", 0))
    if missing:
        raise TransientError(
            f"{place} was partial: {missing} of {shards.get('total')} shards did not answer "
            f"({reason_of(shards.get('failures'))}). Check the cluster's health."
        )
    return answer


def reason_of(error: Any) -> str:
    """The reasons from the outermost to the root, each said once."""
    reasons: list[str] = []
    for cause in _causes(error):
        reason = cause.get("reason") or cause.get("type")
        if isinstance(reason, str) and not any(reason in said for said in reasons):
            reasons.append(reason)
    telling = [reason for reason in reasons if reason != "all shards failed"] or reasons
    text = ": ".join(telling) or str(error or "no reason was given")
    return " ".join(text.split())[:_LONGEST_REASON].rstrip(".")


def _causes(error: Any) -> Iterator[dict[str, Any]]:
    if isinstance(error, list):
        for item in error[:1]:
            yield from _causes(item)
    elif isinstance(error, dict):
        yield error
        for key in ("reason", "caused_by", "cause", "failed_shards", "root_cause"):
            yield from _causes(error.get(key))
