"""Lets results show and plot themselves, though the code that draws them lies above their own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

from quantize.support.choices import Language

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike


class Displayed:
    """A result that a notebook shows as a table."""

    # Set by the package as it is imported. What it returns has `html_of` and `plot_of`.
    load_presenter: ClassVar[Callable[[], Any]]

    def plot(self, points: "ArrayLike | None" = None, *, lang: Language = "en") -> "Figure":
        """Draw the result.

        Parameters
        ----------
        points : array_like, optional
            For a `Clustering`, which does not keep them: the points to draw around the centres.
        lang : {"en", "zh"}
            The language of the labels.

        Returns
        -------
        matplotlib.figure.Figure
        """
        return Displayed.load_presenter().plot_of(self, points, lang)

    def _repr_html_(self) -> str:
        return Displayed.load_presenter().html_of(self)
