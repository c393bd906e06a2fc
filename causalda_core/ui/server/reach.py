"""Finding out from Streamlit whether others can reach this server, and telling its owner in the terminal."""

from functools import cache

import streamlit as st

from causalda_core.workspace.server import ownership, sharing
from causalda_core.workspace.store import caching

OWNER_PARAMETER = "owner"


def check_settings() -> None:
    """Note whether Streamlit's settings let others in. If so, enlarge the caches and print the owner's link."""
    origins = list(st.get_option("server.corsAllowedOrigins")) if st.get_option("server.enableCORS") else ["*"]
    settings = sharing.ServerSettings(
        st.get_option("server.address"),
        st.get_option("server.allowedHosts"),
        [*origins, st.get_option("browser.serverAddress")],
    )
    if settings.let_others_in:
        sharing.note_reached()
    if sharing.is_reachable():
        caching.enlarge()
        _announce()


def check_request() -> None:
    """Check this request as well as the settings: a proxy in front of localhost shows only in its requests."""
    if sharing.comes_from_elsewhere(st.context.headers, st.context.url):
        sharing.note_reached()
    check_settings()


@cache
def _announce() -> None:
    if sharing.is_open_to_all():
        print("\n  Open to all: whoever can reach this server can open, change and delete your projects.\n", flush=True)
        return
    address = st.get_option("server.address")
    host = "localhost" if address in (None, "", "0.0.0.0", "::") or "/" in address else address
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    place = f"{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}"
    path = st.get_option("server.baseUrlPath").strip("/")
    print(
        "\n  Others can reach this server, so each visitor sees only their own projects.",
        "  To open yours, use the owner's link, and keep it secret:\n",
        f"  {scheme}://{place}/{path}?{OWNER_PARAMETER}={ownership.owner_key()}\n",
        f"  The key at its end is kept in '{ownership.key_file()}'.\n",
        sep="\n",
        flush=True,
    )
