"""The browser components in ``assets``, which the app and the exported page both show."""

from functools import cache

from causalda_core.files import app_folder

_HELPERS = {
    "curves": ("curves_graph",),
    "drawing": ("drawing_image", "drawing_network"),
    "download": ("up_to_date",),
    "editor": ("graph_looks", "editor_preview"),
    "figure_files": ("up_to_date",),
    "sliders": ("track_names", "courier"),
    "sweep": ("track_names", "courier", "sweep_painter"),
}
"""The scripts that go in front of a component's own."""


def parts_of(name: str) -> dict[str, str]:
    """A component's "html", "css" and "js"."""
    js = "\n".join(asset(f"{script}.js") for script in (*_HELPERS.get(name, ()), name))
    return {"html": asset(f"{name}.html"), "css": asset(f"{name}.css"), "js": js}


@cache
def asset(name: str) -> str:
    return (app_folder() / "assets" / name).read_text("utf-8")
