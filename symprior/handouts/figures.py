"""Figures of priors, posteriors and predictives. A prior is dashed and a posterior solid, so grey print works."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symprior.algebra.cases import listed
from symprior.api.density import Density
from symprior.api.model import Model
from symprior.api.operations import PriorLike, as_prior, change_variables, check_proper, posterior
from symprior.api.reading.inputs import MapLike
from symprior.api.resampling import Replicates
from symprior.core.domains import Domain
from symprior.core.errors import DoesNotExistError, InputError
from symprior.core.integrals import ranges_of
from symprior.inference.summaries.quantiles import Distribution, constants_of, require_proper
from symprior.numeric.clouds import Cloud, cloud
from symprior.numeric.floats import Array, Floats
from symprior.numeric.quadrature import WithIntegrals
from symprior.rendering.notation import Notation
from symprior.rendering.printer import Printer

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_BLUE, _ORANGE, _GREY = "#1f4e79", "#c55a11", "#666666"
_PRIOR_STYLES = [(_ORANGE, (0, (5, 2))), (_BLUE, (0, (6, 2, 1, 2))), (_GREY, (0, (2, 1.5)))]
_FONT = "STIXGeneral"  # it comes with matplotlib, and sits well beside TeX
_SAMPLES = 600
_CONTOUR_SAMPLES, _CONTOUR_LEVEL = 300, 5


def _canvas(panels: int = 1, height: float = 2.5) -> tuple[Figure, list[Axes]]:
    from symprior.handouts.canvas import Canvas  # matplotlib is slow to import

    figure = Canvas(figsize=(6.4 if panels > 1 else 4.8, height), layout="constrained")
    axes = list(figure.subplots(1, panels, squeeze=False)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=10, labelfontfamily=_FONT)
        for label in (panel.xaxis.label, panel.yaxis.label):
            label.set(fontfamily=_FONT, fontsize=11)
    return figure, axes


def _name(set_label: Callable[..., object], x: sp.Symbol, density: Density) -> None:
    box = Printer(density.context, Notation())(x)
    is_math = bool(re.fullmatch(r"[\w\\{}^]+", box.tex, re.ASCII)) and r"\mathrm" not in box.tex
    set_label(f"${box.tex}$" if is_math else box.text, parse_math=is_math, math_fontfamily="cm", fontsize=12)


def _legend(panel: Axes) -> None:
    legend = panel.figure.legend(
        *panel.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False,
        columnspacing=1, handletextpad=0.4, prop={"family": _FONT, "size": 9},
    )  # fmt: skip
    for text in legend.get_texts():
        text.set_parse_math(False)


class _Curve:
    """A density in one variable: normalised if it is proper, and as it stands if not."""

    def __init__(self, density: Density) -> None:
        if len(density.variables) != 1:
            raise InputError("This figure is of one variable. Use `contours` for two, or take a marginal.")
        self.belief = density.as_numbers()
        self.density, (self.x,), self.constants = density, density.variables, constants_of(self.belief)
        self.low, self.high = (
            float(Floats(self.constants)(getattr(density.context[self.x], end))) for end in ("low", "high")
        )
        try:
            self.law: Distribution | None = Distribution(self.belief)
        except DoesNotExistError:
            self.law = None

    def window(self, tail: float = 0.001) -> tuple[float, float]:
        if np.isfinite(self.high - self.low) and self.law is None:
            return self.low, self.high
        if self.law is None:
            start = self.low if np.isfinite(self.low) else self.high - 5 if np.isfinite(self.high) else -5
            return start, min(self.high, start + (10 if np.isinf(self.low) else 5))
        low, lower, upper, high = map(self.law.ppf, (tail, 0.25, 0.75, 1 - tail))
        reach = 4 * max(upper - lower, self.law.discrete)  # heavy tails would flatten everything
        low, high = max(low, lower - reach), min(high, upper + reach)
        near = 0.35 * (high - low)
        return self.low if low - self.low < near else low, self.high if self.high - high < near else high

    def __call__(self, x: Array) -> Array:
        if self.law is not None:
            return self.law.pdf(x)
        values = WithIntegrals({**self.constants, self.x: x})(self.belief.formula)
        return np.where((self.low < x) & (x < self.high), values, 0.0)

    def points(self) -> Array:
        """The values of a discrete variable that are worth a bar."""
        domain = self.density.context[self.x]
        values = listed(domain)
        if values is not None and len(values) <= 25:
            return np.array(values, dtype=float)
        low, high = self.window()
        step = float(domain.spans[0].step)
        return np.arange(low, high + step / 2, step * max(1, int((high - low) / step / 300)))


def _grid(windows: Sequence[tuple[float, float]]) -> Array:
    return np.linspace(min(w[0] for w in windows), max(w[1] for w in windows), _SAMPLES + 2)[1:-1]


def _finish(panel: Axes, grid: Array, curves: Sequence[Array], curve: _Curve) -> None:
    """Start at 0, and clip a pole at an end instead of letting it set the scale."""
    margin = len(grid) // 25
    heights = [(np.nanmax(y), np.nanmax(y[margin:-margin]) or np.inf) for y in curves]
    top = max(whole if whole < 2.6 * inner else 1.6 * inner for whole, inner in heights)
    panel.set(xlim=(grid[0] - (grid[1] - grid[0]), grid[-1] + (grid[1] - grid[0])), ylim=(0, 1.08 * top))
    _name(panel.set_xlabel, curve.x, curve.density)


def _draw_priors(panel: Axes, priors: Mapping[str, Density]) -> None:
    curves = {name: _Curve(density) for name, density in priors.items()}
    if any(c.density.context[c.x].discrete for c in curves.values()):
        for k, (name, curve) in enumerate(curves.items()):
            _draw_bars(panel, curve, name, _PRIOR_STYLES[k % 3][0], (k, len(curves)))
        return
    proper = [curve for curve in curves.values() if curve.law is not None]
    grid = _grid([curve.window() for curve in proper or curves.values()])
    heights = [curve(grid) for curve in curves.values()]
    last_posterior = max(
        (k for k, density in enumerate(priors.values()) if density.joint.name.given), default=None
    )
    for k, ((name, curve), y) in enumerate(zip(curves.items(), heights, strict=True)):
        colour, dashes = _PRIOR_STYLES[k % len(_PRIOR_STYLES)]
        style = "-" if k == last_posterior else dashes
        panel.plot(
            grid, y, color=colour, linestyle=style, label=f"{name} (improper)" if curve.law is None else name
        )
    _finish(panel, grid, heights, next(iter(curves.values())))


def _draw_bars(
    panel: Axes, curve: _Curve, label: str = "", colour: str = _BLUE, slot: tuple[int, int] = (0, 1)
) -> None:
    """`slot` is its place among the sets of bars that stand side by side, and their number."""
    from matplotlib.ticker import FixedLocator, MaxNLocator

    x = curve.points()
    width = 0.7 * (np.diff(x).min() if len(x) > 1 else 1) / slot[1]
    panel.bar(
        x + width * (slot[0] - (slot[1] - 1) / 2), curve(x), width=width, color=colour, alpha=0.8, label=label
    )
    if slot[0]:
        return
    panel.xaxis.set_major_locator(
        FixedLocator(list(x)) if len(x) <= 12 else MaxNLocator(integer=bool(curve.x.is_integer))
    )
    _name(panel.set_xlabel, curve.x, curve.density)


def densities(named: Density | Mapping[str, Density]) -> Figure:
    """Curves or bars for one variable, and contours for two."""
    if isinstance(named, Density) and len(named.variables) == 2:
        return contours(named)
    if isinstance(named, Density) and named.context[named.variables[0]].discrete:
        return bars(named)
    figure, (panel,) = _canvas()
    _draw_priors(panel, {"": named} if isinstance(named, Density) else named)
    panel.set_ylabel("probability" if panel.containers else "density")
    if not isinstance(named, Density):
        _legend(panel)
    return figure


def two_scales(priors: Density | Mapping[str, Density], to: MapLike) -> Figure:
    """Each prior on its own scale, and carried over by `to`."""
    named = {"": priors} if isinstance(priors, Density) else dict(priors)
    figure, (left, right) = _canvas(2, 2.3)
    _draw_priors(left, named)
    _draw_priors(right, {name: change_variables(prior, to) for name, prior in named.items()})
    left.set_ylabel("probability" if left.containers else "density")
    if len(named) > 1:
        _legend(left)
    return figure


def update(model: Model, prior: PriorLike, observed: object, *, level: float = 0.95) -> Figure:
    """Prior, likelihood and posterior, with the central credible interval shaded."""
    prior = as_prior(prior, model)
    result = posterior(model, prior, observed)
    if len(result.variables) > 1:
        return densities(result)
    if result.context[result.variables[0]].discrete:
        return densities(
            {"prior": prior, "posterior": result} if check_proper(prior).status == "proved" else result
        )
    before, after = _Curve(prior), _Curve(result)
    windows = [after.window()]
    if before.law is not None and np.ptp(before.window()) < 5 * np.ptp(windows[0]):
        windows.append(before.window())
    grid = _grid(windows)
    first, last = before(grid), after(grid)
    with np.errstate(all="ignore"):
        likelihood = np.where(first > 0, last / first, np.nan)
    likelihood *= np.nanmax(last[_SAMPLES // 25 : -_SAMPLES // 25]) / np.nanmax(likelihood) * 0.8
    if before.law is None:
        first = first * 0.25 * np.nanmax(last) / np.nanmedian(first[first > 0])
    figure, (panel,) = _canvas()
    panel.plot(
        grid,
        first,
        color=_ORANGE,
        linestyle=_PRIOR_STYLES[0][1],
        label="prior (improper, scaled)" if before.law is None else "prior",
    )
    panel.plot(grid, likelihood, color=_GREY, linestyle=":", label="likelihood (scaled)")
    panel.plot(grid, last, color=_BLUE, label="posterior")
    inside = _grid([result.credible_interval(level)])
    panel.fill_between(
        inside, after(inside), color=_BLUE, alpha=0.15, linewidth=0, label=f"{100 * level:g}% interval"
    )
    _finish(panel, grid, [first, last], after)
    panel.set_ylabel("density")
    _legend(panel)
    return figure


def bars(density: Density) -> Figure:
    """The probabilities of a discrete variable, such as a predictive's."""
    if not density.context[density.variables[0]].discrete:
        raise InputError("Bars are for a discrete variable. Use `densities` for a continuous one.")
    figure, (panel,) = _canvas()
    _draw_bars(panel, _Curve(density))
    panel.set_ylabel("probability")
    return figure


def _levels(heights: Array, masses: Array) -> dict[float, str]:
    """The heights above which each share of the mass lies, with their labels."""
    order = np.argsort(-heights)
    above = np.cumsum(masses[order])
    return {
        heights[order[np.searchsorted(above, share * above[-1])]]: f"{share:.0%}"
        for share in (0.95, 0.8, 0.5, 0.2)
    }


def _frame(
    values: Array, masses: Array, domain: Domain, constants: Mapping[sp.Symbol, float]
) -> tuple[float, float]:
    """A little wider than the values, within the ends that are numbers."""
    low, high = (
        float(Floats(constants)(end)) if end.free_symbols <= constants.keys() else default
        for end, default in ((domain.low, -np.inf), (domain.high, np.inf))
    )
    first, last = np.quantile(values, [1e-5, 1 - 1e-5], weights=masses, method="inverted_cdf")
    margin = 0.12 * (last - first)
    return max(low, first - margin), min(high, last + margin)


def _axis(low: float, high: float, mass: Cloud | None, x: sp.Symbol) -> Array:
    """Even steps, and more where the mass is: heavy tails make the inner contours tiny beside the frame."""
    even = np.linspace(low, high, _CONTOUR_SAMPLES + 2)[1:-1]
    if mass is None:
        return even
    first, last = np.quantile(mass.points[x], [0.1, 0.9], weights=mass.shares, method="inverted_cdf")
    return np.unique(np.clip(np.append(even, np.linspace(first, last, _CONTOUR_SAMPLES)), even[0], even[-1]))


def _roomiest(paths: Sequence[Any], top: Array, limits: Array) -> list[Array]:
    """On each contour, the point farthest from the top and clear of the frame. Contours crowd on the steep side."""
    low, width = limits[:, 0], np.ptp(limits, axis=1)
    places = []
    for points in (path.vertices for path in paths if len(path.vertices)):
        is_clear = (np.abs((points - low) / width - 0.5) < 0.45).all(axis=1)
        places.append(points[np.argmax(np.hypot(*((points - top) / width).T) + 2 * is_clear)])
    return places


def contours(density: Density, *, limits: Sequence[tuple[float, float]] | None = None) -> Figure:
    """Two parameters. Each contour encloses the stated share of the mass; if that is infinite, of the frame's."""
    if len(density.variables) != 2 or any(density.context[x].discrete for x in density.variables):
        raise InputError("Contours are for a density in two continuous variables.")
    constants, (x, y) = constants_of(density.joint), density.variables
    kernel = density.formula.as_independent(x, y, as_Add=False)[1]
    try:
        require_proper(density.joint)
        mass = cloud(kernel, ranges_of((x, y), density.context), constants, _CONTOUR_LEVEL)
    except DoesNotExistError as error:
        if limits is None:
            raise InputError(
                f"{error} So there is no natural frame; figures.contours takes one as `limits`."
            ) from error
        mass = None
    if limits is None:
        assert mass is not None
        enclosed = mass.heights >= min(_levels(mass.heights, mass.shares))
        limits = [
            _frame(mass.points[v][enclosed], mass.shares[enclosed], density.context[v], constants)
            for v in (x, y)
        ]
    xs, ys = np.meshgrid(*(_axis(*ends, mass, v) for v, ends in zip((x, y), limits, strict=True)))
    at = WithIntegrals({**constants, x: xs, y: ys})
    inside = at(sp.And(*(density.context[v].contains(v) for v in (x, y))))
    size = (
        np.where(inside, np.nan_to_num(at.logged(kernel)[1], nan=-np.inf, neginf=-np.inf), -np.inf) + 0 * xs
    )
    height = np.exp(size - size.max())
    found = _levels(size.ravel(), height.ravel()) if mass is None else _levels(mass.heights, mass.shares)
    levels = {np.exp(level - size.max()): label for level, label in found.items()}
    figure, (panel,) = _canvas(height=3.2)
    lines = panel.contour(
        xs,
        ys,
        height,
        levels=sorted(levels),
        colors=_BLUE,
        linestyles="solid" if density.joint.name.given else "dashed",
        linewidths=1.1,
    )
    top = np.array([xs.ravel()[size.argmax()], ys.ravel()[size.argmax()]])
    panel.clabel(lines, fmt=levels, fontsize=8, manual=_roomiest(lines.get_paths(), top, np.array(limits)))
    _name(panel.set_xlabel, x, density)
    _name(panel.set_ylabel, y, density)
    return figure


def resampled(
    replicates: Sequence[Replicates],
    *,
    root: Callable[[Replicates], Array] = Replicates.roots,
    truth: Density | None = None,
) -> Figure:
    """The distribution function of each scheme's roots, beside the true law's."""
    figure, (panel,) = _canvas(height=2.8)
    roots = [np.asarray(root(r), dtype=float) for r in replicates]
    low, high = np.quantile(np.concatenate(roots), [0.002, 0.99])
    grid = np.linspace(low - 0.04 * (high - low), high, 120)
    if truth is not None:
        panel.plot(
            grid,
            np.vectorize(Distribution(truth.joint).cdf)(grid),
            color="black",
            linewidth=1,
            label="true law",
        )
    for k, (replicate, values) in enumerate(zip(replicates, roots, strict=True)):
        colour, dashes = _PRIOR_STYLES[k % len(_PRIOR_STYLES)]
        label = (
            f"subsampling, b = {replicate.size}" if replicate.scheme == "subsampling" else replicate.scheme
        )
        panel.ecdf(values, color=colour, linestyle=dashes, label=label)
    panel.set(xlim=(grid[0], grid[-1]), ylim=(0, 1.02), xlabel="root", ylabel="distribution function")
    _legend(panel)
    return figure
