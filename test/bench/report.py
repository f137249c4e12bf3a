"""Turns a scenario's measurements into ratios and a table."""

import dataclasses

from measure import Figures

COLUMNS = {
    "wall_s": ".3f",
    "cpu_s": ".3f",
    "own_cpu_s": ".2f",
    "peak_mb": ".0f",
    "tofu": ".0f",
    "disk_mb": ".1f",
    "wall_vs_reference": ".3f",
    "cpu_vs_reference": ".3f",
    "wall_vs_floor": ".2f",
    "cpu_vs_floor": ".2f",
}


@dataclasses.dataclass(frozen=True)
class Report:
    ok: bool
    units: int
    runs: int
    results: dict[str, Figures]  # by contender; empty for one with an error
    errors: dict[str, str]


def with_ratios(results: dict[str, Figures]) -> dict[str, Figures]:
    def ratios(figures: Figures) -> Figures:
        return {
            f"{kind}_vs_{base}": round(figures[f"{kind}_s"] / results[base][f"{kind}_s"], 4)
            for base in ("reference", "tuned", "floor")
            for kind in ("wall", "cpu")
            if figures and results.get(base, {}).get(f"{kind}_s")
        }

    return {who: figures | ratios(figures) for who, figures in results.items()}


def show(name: str, report: Report) -> None:
    columns = {key: form for key, form in COLUMNS.items() if any(key in figures for figures in report.results.values())}
    print(f"{name} (units: {report.units}, runs: {report.runs}){'' if report.ok else ' FAILED'}")
    print(" " * 11, *(f"{key:>8}" for key in columns))
    for who, figures in report.results.items():
        cells = [(format(figures[key], form) if key in figures else "-").rjust(max(8, len(key))) for key, form in columns.items()]
        print(f"  {who:9}", report.errors.get(who, " ".join(cells)), flush=True)
