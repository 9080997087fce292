"""Fills page.html. Text from tweets and files is escaped here, and nowhere else."""

import json
from html import escape
from pathlib import Path
from string import Template

from plotly.offline import get_plotlyjs

from ..database import Row
from .facts import LATEST_REJECTS, Facts

_HERE = Path(__file__).parent


def render(facts: Facts) -> str:
    # Plotly reads some HTML in its labels, so they are escaped as for the page.
    cells: list[Row] = [
        cell | {"place": escape(cell["place"] or "", quote=False)} for cell in facts.map_cells
    ]
    land = json.loads(_read("land.geojson"))["geometry"]["coordinates"]
    data = {"hours": _columns(facts.hours), "cells": _columns(cells), "land": land}
    hours_with_tweets = sum(1 for hour in facts.hours if hour["tweets"])
    return Template(_read("page.html")).substitute(
        database=escape(facts.database),
        days=facts.days,
        written_at=f"{facts.written_at:%Y-%m-%d %H:%M}",
        tweets=f"{sum(hour['tweets'] or 0 for hour in facts.hours):,}",
        hours=f"{hours_with_tweets:,}",
        caveat=escape(facts.caveat or ""),
        sampled=f"{sum(cell['tweets'] for cell in cells):,}",
        languages_of="all tweets" if facts.has_metrics else "a sample",
        languages=_ranking(facts.languages, if_none="No tweets yet."),
        latest_rejects=f"{LATEST_REJECTS:,}",
        reject_causes=_ranking(facts.reject_causes, if_none="No record was rejected."),
        data=json.dumps(data, separators=(",", ":")).replace("<", r"\u003c"),
        style=_read("page.css"),
        plotly=get_plotlyjs(),
        charts=_read("charts.js"),
    )


def is_report(path: Path) -> bool:
    """Whether the file starts as every report does."""
    start = _read("page.html").partition("$")[0]
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(len(start)) == start


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _columns(rows: list[Row]) -> dict[str, list[object]] | None:
    return {name: [row[name] for row in rows] for name in rows[0]} if rows else None


def _ranking(rows: list[Row], if_none: str) -> str:
    lines = [
        f"<tr><th>{escape(row['name'] or '(none)')}</th>"
        f'<td><meter value="{row["count"]}" max="{rows[0]["count"]}"></meter></td>'
        f"<td>{row['count']:,}</td><td>{row['share']:.1%}</td></tr>"
        for row in rows
    ]
    return "\n".join(lines) or f"<tr><th>{if_none}</th></tr>"
