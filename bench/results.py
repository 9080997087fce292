"""A scenario's findings, and the Markdown table that shows them."""

from dataclasses import dataclass

TABLE_HEAD = "| Measure | Figures | Ratio | Target | Result |\n|---|---|--:|---|---|"


class WrongResultError(Exception):
    """A run did not do its job, so its time means nothing."""


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise WrongResultError(otherwise)


@dataclass(frozen=True)
class Result:
    measure: str
    figures: str
    ratio: float | None = None
    target: str = ""
    met: bool | None = None

    def __str__(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:.2f}x"
        verdict = {None: "", True: "met", False: "**missed**"}[self.met]
        return f"| {self.measure} | {self.figures} | {ratio} | {self.target} | {verdict} |"


def faster(measure: str, seconds: dict[str, float], factor: float | None = None) -> Result:
    """The first figure against the best of the others."""
    ours, *others = seconds.values()
    ratio = min(others) / ours
    if factor is None:
        return Result(measure, _listed(seconds, "s"), ratio)
    return Result(measure, _listed(seconds, "s"), ratio, f"{factor:g}x or better", ratio >= factor)


def within(measure: str, figures: dict[str, float], factor: float, unit: str = "s") -> Result:
    """The first figure against the second."""
    ours, baseline = figures.values()
    ratio = ours / baseline
    return Result(measure, _listed(figures, unit), ratio, f"within {factor:g}x", ratio <= factor)


def under(measure: str, figure: float, limit: float, unit: str = "s") -> Result:
    target = f"under {limit:g} {unit}"
    return Result(measure, _amount(figure, unit), None, target, figure < limit)


def _listed(figures: dict[str, float], unit: str) -> str:
    return "; ".join(f"{name} {_amount(figure, unit)}" for name, figure in figures.items())


def _amount(figure: float, unit: str) -> str:
    decimals = 0 if figure >= 100 else 1 if figure >= 10 else 2 if figure >= 1 else 3
    return f"{figure:,.{decimals}f} {unit}"
