"""The reports that `audit` and `compare` return."""

from dataclasses import dataclass

from vocable.display.document import Document
from vocable.display.report import Report
from vocable.reports.findings import Findings
from vocable.reports.views.audit_view import audit_document
from vocable.reports.views.compare_view import comparison_document


@dataclass(frozen=True, repr=False)
class Audit(Findings, Report):
    """What one vocabulary does to one corpus. `Findings` has the fields."""

    def document(self) -> Document:
        return audit_document(self)


@dataclass(frozen=True, repr=False)
class Comparison(Report):
    """Several vocabularies on one corpus."""

    models: list[Audit]

    def document(self) -> Document:
        return comparison_document(self.models)
