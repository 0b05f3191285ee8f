"""What a vocabulary does to a corpus: audits, comparisons and coloured tokens, for terminals, notebooks and pages."""

from vocable.display.showing import Shown
from vocable.reports.audit_reports import Audit, Comparison
from vocable.reports.auditing import audit, compare
from vocable.reports.sweeping import Sweep, sweep

__all__ = ["Audit", "Comparison", "Shown", "Sweep", "audit", "compare", "sweep"]
