"""Simulated annealing over swaps of centres."""

import numpy as np

from quantize.cluster.lloyd import Run
from quantize.cluster.methods.fast import first_run
from quantize.cluster.methods.ordering import in_standard_order
from quantize.cluster.methods.swaps import swapped_centers
from quantize.cluster.methods.task import Method, Task
from quantize.errors import require_number

# The swaps that are tried: about ten times those of the default search.
ANNEALING_TRIALS, ANNEALING_TRIALS_PER_CLUSTER = 500, 200
# In arithmetic steps. The number of different swaps grows as the square of k.
ANNEALING_BUDGET_PER_PAIR, ANNEALING_BUDGETS = 8e6, (5e8, 1e10)


def annealing(task: Task, temperature: float = 0.2) -> Run:
    """Run to a local optimum, then try jumps, accepting worse ones ever more rarely."""
    temperature = require_number("temperature", temperature, 0, 1e6)
    points, run = task.point_set(), first_run(task)
    trials = ANNEALING_TRIALS + ANNEALING_TRIALS_PER_CLUSTER * task.k
    budget = float(np.clip(ANNEALING_BUDGET_PER_PAIR * task.k**2, *ANNEALING_BUDGETS))
    centers = swapped_centers(points, run, trials, budget, temperature, task.seed)
    run = task.resume(points, run, centers, task.rules)
    return in_standard_order(points, run) if task.is_automatic else run


METHOD = Method(annealing, needs_means=True)
