"""The engine's scores against a reference that counts for itself, and the cause of each gap."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ranktune.api.check.findings import Finding, index_findings
from ranktune.api.keywords import checked_keywords
from ranktune.config import build_options
from ranktune.errors import InputError
from ranktune.options import Data
from ranktune.report.checked import check_text

if TYPE_CHECKING:
    import pandas as pd

    from ranktune.api.check.audit import Audit

__all__ = ["Check", "check", "index_findings"]
DEPTH = 100


@dataclass(frozen=True, repr=False)
class Check:
    audit: "Audit"
    params: dict[str, Any]
    origin: dict[str, Any]

    @property
    def passed(self) -> bool:
        return self.audit.passed

    @property
    def scores(self) -> int:
        return len(self.audit.compared)

    @property
    def identical(self) -> int:
        return sum(row.status == "identical" for row in self.audit.compared)

    @property
    def findings(self) -> list[Finding]:
        return self.audit.findings

    @property
    def table(self) -> "pd.DataFrame":
        """A row for each hit: query, doc, engine, reference and status."""
        import pandas as pd

        return pd.DataFrame(self.audit.compared)

    def to_dict(self) -> dict[str, Any]:
        different = [row for row in self.audit.compared if row.status == "different"]
        return {
            "kind": "check",
            "passed": self.passed,
            "queries": self.audit.queries,
            "scores": self.scores,
            "identical": self.identical,
            "explained": self.scores - self.identical - len(different),
            "different": len(different),
            "examples": [row._asdict() for row in different[:5]],
            "findings": self.findings,
            "notes": self.audit.notes,
            "params": self.params,
            "origin": self.origin,
        }

    def __repr__(self) -> str:
        return check_text(self.to_dict())


@checked_keywords
def check(collection: Data = None, *, top: int = DEPTH, **options: Any) -> Check:
    """Compare each query's `top` scores with the reference's. `set` states what is claimed."""
    from ranktune.api.check.audit import audit
    from ranktune.api.session.classic import needs_embedded
    from ranktune.api.session.opening import open_session

    chosen = build_options({"collection": collection, **options})
    if not 1 <= top <= 10_000:
        raise InputError(f"--top is {top}. Use 1 to 10,000.")
    if reason := needs_embedded(chosen):
        raise InputError(f"{reason.rstrip('.')}, so there is no engine to check.")
    if chosen.engine == "embedded":
        raise InputError("check needs an engine to check. Use --engine local, docker or a URL.")
    with open_session(chosen, judged=False) as session:
        return Check(audit(session, top), dict(session.baseline), session.origin())
