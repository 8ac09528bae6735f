"""A report's principle and steps, for the distance, scaling and rules that the run used."""

from typing import Any

from quantize.labs.experiment import Experiment, mean_distances
from quantize.report.page import Report
from quantize.report.words import Words
from quantize.support.choices import LabStart
from quantize.support.limits import DEFAULT_SEED

DISTANCES = {
    "euclidean": r"{d(x, μ)}^2 = {‖x − μ‖}^2 = \sum{t=1}{m}{{(x_t − μ_t)}^2}",
    "manhattan": r"d(x, μ) = \sum{t=1}{m}{|x_t − μ_t|}",
    "cosine": r"d(x, μ) = 1 − \frac{x^T μ}{‖x‖ ‖μ‖}",
    "correlation": r"d(x, μ) = 1 − \frac{cov(x, μ)}{σ_x σ_μ}",
    "mahalanobis": r"{d(x, μ)}^2 = {(x − μ)}^T S^{−1} (x − μ)",
}
MEAN = r"μ_j = \frac{1}{n_j} \sumover{x ∈ C_j}{x}"
CENTERS = {
    "manhattan": r"μ_{j,t} = {median}_{x ∈ C_j} (x_t)",
    "cosine": r"μ_j ∝ \sumover{x ∈ C_j}{\frac{x}{‖x‖}}",
    "correlation": r"μ_j ∝ \sumover{x ∈ C_j}{\frac{x − mean(x)}{σ_x}}",
}
SCALINGS = {
    "standard": r"z = \frac{x − mean(x)}{σ_x}",
    "range": r"z = \frac{x − min(x)}{max(x) − min(x)}",
    "rank": r"z = \frac{rank(x)}{n}",
    "normal": r"z = Φ^{−1} (\frac{rank(x) − 1/3}{n + 1/3})",
    "log": r"z = ln(x)",
}
LISTED_NUMBERS = 24


def is_squared(experiment: Experiment[Any]) -> bool:
    """Whether the error adds up the squares of the distances."""
    metric = experiment.setup.choices.distance
    return metric.has_means and not metric.is_angle


def add_principle(report: Report, experiment: Experiment[Any]) -> None:
    words, choices = report.words, experiment.setup.choices
    report.text(
        words(
            "k-means is an unsupervised method that splits n points of m values each into k "
            "clusters. Each cluster has a centre μ, and the points should lie close to theirs. "
            "Closeness is measured here by the {metric} distance:",
            metric=words(choices.metric.capitalize()),
        )
    )
    report.formula(DISTANCES[choices.metric])
    report.text(words("The criterion is the error J, summed over each cluster Cⱼ of nⱼ points:"))
    term = "{d(x, μ_j)}^2" if is_squared(experiment) else "d(x, μ_j)"
    report.formula(r"J = \sum{j=1}{k}{\sumover{x ∈ C_j}{" + term + "}}")
    report.text(words("A pass has two steps. First each point is assigned to its nearest centre:"))
    report.formula(r"c(x) = arg {min}_j d(x, μ_j)")
    center = words(choices.distance.center_name)
    report.text(words("Then each centre moves to the {center} of its points:", center=center))
    report.formula(CENTERS.get(choices.metric, MEAN))
    report.text(
        words(
            "Neither step can raise J, so the passes come to rest. They reach a local minimum, "
            "which depends on the start."
        )
    )
    if experiment.setup.is_scaled:
        report.text(words("So that no column prevails through its unit, each is scaled first:"))
        report.formula(SCALINGS[choices.scale])
        if choices.scale == "log" and experiment.setup.scaling.offsets.any():
            report.text(words("A column that holds a zero is raised by 1 beforehand."))
    if experiment.cost is mean_distances:
        report.text(
            words("Starts are compared by a cost, the sum of the clusters' mean distances:")
        )
        report.formula(r"E = \sum{j=1}{k}{\frac{1}{n_j} \sumover{x ∈ C_j}{d(x, μ_j)}}")


def steps_of(experiment: Experiment[Any], reading: str, starting: str, last: str) -> list[str]:
    """The lab's own steps around those of the algorithm."""
    setup, rules = experiment.setup, experiment.rules
    words, stops = setup.choices.words, []
    if "tol" in rules:
        stops.append(words("no centre moves further than {tol:g}", tol=rules["tol"]))
    if "max_iter" in rules:
        stops.append(words("pass {count} is done", count=rules["max_iter"]))
    scaled = words.note(setup.scaling.describe())
    steps = [
        reading,
        setup.is_scaled
        and words("Scale the columns: {scaled}. Centres are given in those values.", scaled=scaled),
        starting,
        words(
            "Assign each point to its nearest centre; on a tie, to the one with the lowest number."
        ),
        words(
            "Move each centre to the {center} of its points. An empty cluster keeps its centre.",
            center=words(setup.choices.distance.center_name),
        ),
        words(
            "Repeat the last two steps until {rule}. The result is the last assignment.",
            rule=words(" or ").join(stops or [words("nothing changes")]),
        ),
        len(experiment.starts) > 1
        and words(
            "Do all this from each of {count} starts, and keep the first with the lowest {cost}.",
            count=len(experiment.starts),
            cost=words("cost") if experiment.cost is mean_distances else words("error"),
        ),
        last,
    ]
    return [step for step in steps if step]


def describe_start(experiment: Experiment[Any], usual: LabStart, seed: int = DEFAULT_SEED) -> str:
    choices = experiment.setup.choices
    words, facts = choices.words, {"k": experiment.k}
    if choices.init_rows:
        rows = words.listed(choices.init_rows)
        return words(
            "With k = {k}, take the points {rows} as the starting centres.", rows=rows, **facts
        )
    if choices.has_typed_start:
        centers = describe_centers(experiment.own_start, words)
        return words(
            "With k = {k}, start from the given centres {centers}.", centers=centers, **facts
        )
    if (name := choices.init or usual) == "first":
        return words("With k = {k}, take the first {k} points as the starting centres.", **facts)
    drawing = {
        "random": words(
            "With k = {k}, draw {k} points at random as the starting centres.", **facts
        ),
        "k-means++": words("With k = {k}, choose the starting centres by k-means++.", **facts),
    }[name]
    return words.joined(drawing, words("The seed is {seed}.", seed=choices.seed_or(seed)))


def describe_centers(centers: Any, words: Words) -> str:
    count = max(1, LISTED_NUMBERS // centers.shape[1])
    return words.listed(map(describe_point, centers), count)


def describe_point(point: Any) -> str:
    values = [f"{value:.6g}" for value in point[:LISTED_NUMBERS]]
    return f"({', '.join(values + ['…'] * (len(point) > LISTED_NUMBERS))})"
