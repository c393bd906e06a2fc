"""Counting the browser's frames, and those of them in which a component drew a new picture."""

from playwright.sync_api import Page

_CHANGING = {"sweep": "drawn", "curves": "data", "glide": "points"}
"""For each component, the property that takes a new value with each picture."""
_COUNT = """(root, [name, property]) => {
    const counts = (window.counts = { frames: 0, fresh: 0, start: performance.now() });
    let last = root[name][property];
    const tick = () => {
        counts.frames += 1;
        counts.fresh += root[name][property] !== last;
        last = root[name][property];
        if (window.counts === counts) requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
}"""
RATES = "[counts.frames, counts.fresh].map((count) => (1000 * count) / (performance.now() - counts.start))"


def start_counting(page: Page, component: str) -> None:
    """Start anew. The script `RATES` then gives the frames and the new pictures a second."""
    page.locator(f".{component}").evaluate(_COUNT, [component, _CHANGING[component]])
