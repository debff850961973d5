"""The benchmark's table."""

from statistics import median, quantiles


def p95(samples):
    return quantiles(samples, n=20)[-1]


def heading():
    print("| What | evalset | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|")


def row(what, ours, baseline, target, *, unit="ms", statistic=median):
    """One line: our samples against the baseline's median. `target` is the highest ratio."""
    scale = 1000 if unit == "ms" else 1
    ours, baseline = statistic(ours) * scale, median(baseline) * scale
    ratio = ours / baseline
    verdict = "yes" if ratio <= target else "**no**"
    figures = [f"{each:,.{1 if each < 100 else 0}f} {unit}" for each in (ours, baseline)]
    print(
        f"| {what} | {' | '.join(figures)} | {ratio:.2f} | {target:.3g} | {verdict} |", flush=True
    )
