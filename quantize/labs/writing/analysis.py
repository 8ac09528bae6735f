"""What one run showed, in sentences."""

from itertools import pairwise
from typing import Any

import numpy as np

from quantize.labs.experiment import SAME_COST, Experiment, has_emptied
from quantize.labs.rows import Rows
from quantize.table.agreement import count_agreeing

LISTED_MEMBERS, LISTED_PASSES = 30, 12
PREVAILING_SHARE = 0.75  # of the variance; a judgement, which only decides what is mentioned


def describe_run(experiment: Experiment[Any]) -> list[str]:
    """How it converged, and what it gave."""
    setup, run = experiment.setup, experiment.run
    words, first, last = setup.choices.words, run.history[0], experiment.last
    ending = words(
        "The run ended after pass {count}, because {reason}.",
        count=run.n_iter,
        reason=words.stop_reason(run.stop_reason),
    )
    changes = (before.labels != after.labels for before, after in pairwise(run.history))
    weights = 1 if setup.weights is None else setup.weights
    moved = [f"{int(np.sum(changed * weights))}" for changed in changes]
    if moved == ["0"]:
        ending = words.joined(ending, words("The first pass had already settled every point."))
    elif moved:
        moved[LISTED_PASSES:-1] = ["…"] * (len(moved) > LISTED_PASSES + 1)
        ending = words.joined(
            ending,
            words(
                "The error J went from {first:,.10g} after the first pass to {last:,.10g}. "
                "From the second pass on, the points that changed cluster numbered {moved}.",
                first=first.sse,
                last=last.sse,
                moved=words.listed(moved),
            ),
        )
    findings = [
        ending,
        words("The clusters have {sizes} members.", sizes=words.listed(setup.sizes(last))),
    ]
    if has_emptied(run):
        findings.append(words("A cluster had no points in at least one pass, and kept its centre."))
    return findings


def describe_starts(experiment: Experiment[Any]) -> list[str]:
    """How much the start mattered."""
    words = experiment.setup.choices.words
    findings = []
    count = len(experiment.starts)
    valid = experiment.costs[np.isfinite(experiment.costs)] if count > 1 else np.empty(0)
    if len(valid) == count == len(experiment.best_places):
        findings.append(words("All {count} starts reach the same value.", count=count))
    elif len(valid):
        findings.append(
            words(
                "The lowest value, {best:,.10g}, comes from {same} of the {count} starts; "
                "the worst ends at {worst:,.10g}.",
                count=count,
                same=len(experiment.best_places),
                best=valid.min(),
                worst=valid.max(),
            )
        )
        if emptied := count - len(valid):
            findings.append(
                words(
                    "Starts that left a cluster empty, and so could not win: {count}.",
                    count=emptied,
                )
            )
    if experiment.is_trapped:
        findings.append(
            words(
                "This is only a local optimum. A search from many starts finds a clustering with "
                "J = {best:,.10g}, which is {excess:.1%} lower. No pass can lead there from here, "
                "since every point already lies at its nearest centre.",
                best=experiment.best_found.sse,
                excess=experiment.excess,
            )
        )
    elif experiment.excess > SAME_COST:
        findings.append(
            words(
                "A search from many starts finds J = {best:,.10g}, which is less than 1% lower.",
                best=experiment.best_found.sse,
            )
        )
    elif experiment.run.stop_reason == "converged" and count == 1:
        findings.append(
            words("A search from many starts finds no lower error, so this start was a good one.")
        )
    return findings


def describe_members(experiment: Experiment[Rows]) -> list[str]:
    words, labels = experiment.setup.choices.words, experiment.last.labels
    findings = []
    for at in np.unique(labels).tolist():
        members = np.compress(labels == at, experiment.setup.data.ids).tolist()
        shown = words.listed(members, LISTED_MEMBERS)
        findings.append(words("Cluster {number} holds {members}.", number=at + 1, members=shown))
    return [words.joined(*findings)]


def describe_units(experiment: Experiment[Rows]) -> list[str]:
    """Whether one unscaled column prevails, and what scaling would change."""
    setup = experiment.setup
    variances = setup.points.var(axis=0)
    is_open = len(variances) > 1 and not setup.is_scaled and setup.choices.distance.keeps_units
    if not is_open or variances.max() <= PREVAILING_SHARE * variances.sum():
        return []
    labels = setup.changed(scale="standard").cluster(experiment.own_start, record=False).labels
    finding = setup.choices.words(
        "The columns are not scaled, and {name} holds {share:.1%} of their variance, so it all but "
        "decides the distances. On standardised columns, the same start puts {count:,} of the "
        "points in other clusters.",
        name=setup.data.names[variances.argmax()],
        share=variances.max() / variances.sum(),
        count=len(labels) - count_agreeing(labels, experiment.last.labels),
    )
    return [finding]


def summary_of(experiment: Experiment[Any]) -> str:
    words, run = experiment.setup.choices.words, experiment.run
    result = words(
        "k-means split the {count:,} points into {k} clusters by pass {passes}, "
        "with J = {error:,.10g}.",
        count=len(experiment.setup.points),
        k=experiment.k,
        passes=run.n_iter,
        error=experiment.last.sse,
    )
    if experiment.agreement:
        accuracy = experiment.agreement.accuracy
        result = words.joined(
            result,
            words("They match the known classes on {share:.1%} of the points.", share=accuracy),
        )
    return result


def lesson_of(experiment: Experiment[Any]) -> str:
    """What the run teaches of the start."""
    words, count = experiment.setup.choices.words, len(experiment.starts)
    if experiment.is_trapped:
        return words(
            "The run came to rest, yet not at the best result: k-means depends on its start. "
            "The remedy is to try several starts, or k-means++, and keep the lowest error."
        )
    if count > 1:
        share = len(experiment.best_places) / count
        if share == 1:
            return words(
                "Every start led to this result, so on this data the start hardly matters."
            )
        return words(
            "Only {share:.0%} of the starts led to this result, so trying several paid off.",
            share=share,
        )
    if experiment.run.stop_reason == "converged":
        return words("From this start, one run was enough for a good result.")
    return words(
        "The run was stopped before it came to rest, so further passes may change the result."
    )
