"""The backend under which `plt.show()` puts figures into the page."""

from matplotlib.backends.backend_agg import FigureCanvasAgg as FigureCanvas

from kernelbook.blocks.python import show_open_figures

__all__ = ["FigureCanvas", "show"]


def show(*, block: bool | None = None) -> None:
    show_open_figures()
