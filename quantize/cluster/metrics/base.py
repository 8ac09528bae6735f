"""What a metric is: a map to a space that the kernels search, and a rule for a centre."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike

from quantize._typing import Array
from quantize.cluster.points import EUCLIDEAN, Assignment, PointSet
from quantize.cluster.validate import checked_points, checked_weights, require_measurable
from quantize.errors import OptionError
from quantize.kernels.nearest import Distance


@dataclass(frozen=True, eq=False)
class Metric:
    """Squared distances with means as centres, unless a subclass says otherwise.

    Ask a metric for the properties below; never compare its name. Its dataclass fields are what
    a saved model stores.
    """

    name: ClassVar[str]
    # Its name in `scipy.spatial.distance`, if it has one there.
    scipy_name: ClassVar[str | None] = None
    # What a centre is, in words.
    center_name: ClassVar[str] = "mean"
    # Plain squared distance in the caller's own coordinates.
    is_euclidean: ClassVar[bool] = False
    # It compares directions, so scaling the columns would change it and a centre is no point.
    is_angle: ClassVar[bool] = False
    # Some or all of the columns hold categories.
    is_categorical: ClassVar[bool] = False
    # A distance between points is in the columns' own units.
    keeps_units: ClassVar[bool] = False
    # Its space is Euclidean, so sums give the centres and the searches that move means work.
    has_means: ClassVar[bool] = True
    # Any point of its space may be a centre, so a pass may step past the mean.
    overshoots: ClassVar[bool] = False
    # A centre has a place among the caller's points; if not, its members' mean is reported.
    restores_centers: ClassVar[bool] = True
    least_columns: ClassVar[int] = 1
    # Turns the kernels' distances into the metric's own.
    error_scale: ClassVar[float] = 1
    # For a space too wide to hold all the points: the most to fit, and to embed at a time.
    most_fitted: ClassVar[int | None] = None
    rows_at_once: ClassVar[int | None] = None

    @classmethod
    def read(
        cls, points: Any, weights: ArrayLike | None, **settings: Any
    ) -> tuple[Self, Array, Array | None]:
        """The metric for these points, with the points and weights as checked arrays."""
        rows = checked_points(points)
        require_measurable(rows)
        masses = checked_weights(weights, len(rows))
        if rows.shape[1] < cls.least_columns:
            raise OptionError(
                f"{cls.name} compares the shapes of rows, "
                f"so it needs at least {cls.least_columns} columns"
            )
        return cls.fitted(rows, masses, **settings), rows, masses

    @classmethod
    def fitted(cls, rows: Array, weights: Array | None) -> Self:
        """The metric with whatever it learns from the points, such as their covariance."""
        return cls()

    def options(self) -> dict[str, Any]:
        """The options of `kmeans` that cluster the same points with this metric again."""
        return {"metric": self.name}

    @property
    def distance(self) -> Distance:
        """How the kernels measure in that space."""
        return EUCLIDEAN

    def rows(self, points: Any, name: str = "points") -> Array:
        """The caller's points as checked numbers."""
        return checked_points(points, name)

    def embed(self, rows: Array) -> Array:
        """Checked rows in the space that is searched."""
        return rows

    def indicators(self, rows: Array, weights: Array) -> Array:
        """Rows of its space with any categories as numbers, whose means make sense."""
        return rows

    def update(self, points: PointSet, assignment: Assignment, centers: Array) -> Array:
        """The centres that minimise the error of this assignment."""
        return assignment.means(centers)

    def admit(self, centers: Array) -> Array:
        """The nearest proper centres to some means."""
        return centers

    def restore(self, centers: Array) -> Array:
        """Centres in the caller's own terms."""
        return centers
