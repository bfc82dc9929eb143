"""Keeping the pages in a run's folder up to date, and telling the user what they hold."""

import logging
from collections.abc import Sequence
from pathlib import Path

from wsi.change.comparison import compare
from wsi.errors import WsiError
from wsi.inventory.inventory import Inventory
from wsi.report.explorer import explore
from wsi.report.page import Page
from wsi.report.privacy import available_fields, named_fields
from wsi.runtime.folders import COMPARISON, REPORT, is_page, saved_options

log = logging.getLogger("wsi")


def save_page(page: Page, path: Path, announcement: str) -> None:
    """Save a run's page, and name the metadata in it, since it may be passed on."""
    log.warning("%s %s", announcement, page.save(path))
    held = f"the fields {', '.join(page.fields)}" if page.fields else "no metadata"
    omitted = f" Left out: {', '.join(page.omitted_fields)}." if page.omitted_fields else ""
    if page.fields or omitted:
        log.warning(
            "It holds quoted lines, their documents' names and %s.%s --fields chooses.",
            held,
            omitted,
        )


def renew_pages(inventory: Inventory, run: Path, fields: Sequence[str] | None = None) -> None:
    """Write the pages of a run that was just saved. A page that fails is only reported."""
    for name in (REPORT, COMPARISON) if is_page(run / COMPARISON) else (REPORT,):
        try:
            renew_page(inventory, run / name, fields)
        except WsiError as error:
            log.warning("No page was written. %s", error)


def renew_page(inventory: Inventory, path: Path, fields: Sequence[str] | None = None) -> None:
    """Write one page with the options that it had, as far as the run still allows them."""
    options, comparison = saved_options(path), None
    if path.name == COMPARISON or "comparison" in options:
        try:
            if "comparison" not in options:
                raise WsiError("It does not record its options.")
            comparison = compare(inventory, **options["comparison"])
        except WsiError as error:
            log.warning(
                "Removed %s, which was out of date and cannot be renewed. %s "
                "`wsi compare` makes a new one.",
                path,
                error,
            )
            path.unlink()
            return
    if (fields := fields or options.get("fields")) is not None:
        known = available_fields(inventory.samples.read([]))
        fields, absent = named_fields(fields, known)
        for name in absent:
            log.warning("The run has no field '%s'. It has: %s.", name, ", ".join(known) or "none")
    page = explore(
        inventory,
        comparison=comparison,
        words=[word for word in options.get("words") or () if word in inventory.words],
        usages=options.get("usages"),
        top=options.get("top"),
        fields=fields,
    )
    save_page(page, path, "The plots are in" if comparison else "Explore it in a browser:")
