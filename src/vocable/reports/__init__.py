"""What a vocabulary does to a corpus: audits, comparisons and coloured tokens, for terminals, notebooks and pages."""

from vocable._util.public import publish
from vocable.display.document import TokenView
from vocable.display.showing import Shown
from vocable.reports.audit_reports import Audit, Comparison
from vocable.reports.auditing import audit, compare
from vocable.reports.findings import Ctc, CtcExample, Example, Fix, LanguageUse, Lengths, Rewrite, ScriptUse
from vocable.reports.sweeping import Sweep, sweep

__all__ = ["Audit", "Comparison", "Shown", "Sweep", "audit", "compare", "sweep"]
publish(__name__, Audit, Comparison, Shown, Sweep)
publish(__name__, Ctc, CtcExample, Example, Fix, LanguageUse, Lengths, Rewrite, ScriptUse, TokenView)
