"""What `audit` and `compare` share: their options, and where a report goes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from vocable._io import inputs
from vocable._io.atomic import write_together
from vocable._io.output_names import choose_format
from vocable.cli import console
from vocable.cli.options import PATH, Reading, bundle_options
from vocable.cli.values import Count

if TYPE_CHECKING:
    from vocable.display.document import Document
    from vocable.display.report import Report


@dataclass(frozen=True)
class Reporting:
    """The values of `report_options`."""

    json: bool
    html: str | None
    frame_rate: float
    rare_below: int

    def list_arguments(self, reading: Reading) -> dict[str, Any]:
        """Return the keyword arguments that `audit` and `compare` both take."""
        measures = {"frame_rate": self.frame_rate, "rare_below": self.rare_below}
        return measures | {"jobs": reading.jobs, "client": reading.scheduler}

    @contextmanager
    def open(self) -> Iterator[Callable[["Report"], None]]:
        """Yield a function that delivers a report. A page that cannot be written fails now, before the work."""
        is_page_only = self.html is not None and console.is_stdout(self.html)
        if self.json and is_page_only:
            raise click.UsageError("--json and --html cannot both go to stdout. Give --html a file's name.")
        inputs.check(console.STDOUT)
        choose_format(self.html, "html", ["html"], "html")
        reports: list[Report] = []
        with write_together():
            with nullcontext() if self.html is None else console.output(self.html) as page:
                yield reports.append
                if page is not None:
                    page.write(reports[0].to_html().encode())
            if self.json:
                with console.output(None) as file:
                    file.write(f"{reports[0].to_json()}\n".encode())
            elif not is_page_only:
                print_document(reports[0].document())


def print_document(document: "Document") -> None:
    """Print `document` on stdout."""
    from vocable.display.terminal_view import write

    with console.output(None):
        write(document, sys.stdout)


report_options = bundle_options(
    "reporting",
    Reporting,
    click.option("--json", is_flag=True, help="Print everything as JSON instead of a report."),
    click.option("--html", type=PATH, metavar="FILE", help="Also write one self-contained page."),
    click.option(
        "--frame-rate",
        type=float,
        default=25,
        show_default=True,
        metavar="N",
        help="Encoder frames a second, for the CTC check.",
    ),
    click.option(
        "--rare-below",
        type=Count(),
        default=5,
        show_default=True,
        metavar="N",
        help="A token used fewer times is rare.",
    ),
)
