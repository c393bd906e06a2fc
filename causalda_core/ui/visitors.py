"""Who is asking, on a shared server: the signed-in user, or else this browser."""

import hashlib
import re
import secrets

import streamlit as st

from causalda_core.workspace.quotas import is_shared

COOKIE = "causalda_visitor"
_YEAR_SECONDS = 365 * 24 * 3600


def visitor() -> str | None:
    """None unless the server is shared. It is a digest, so that a project's file does not hold its owner's key."""
    if not is_shared():
        return None
    secret = f"user {st.user.get('iss')} {st.user.get('sub')}" if st.user.get("is_logged_in") else _token()
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


def greet() -> None:
    """Ask for a sign-in if Streamlit has one set up, and else leave the cookie by which the browser is known."""
    if not is_shared() or st.user.get("is_logged_in"):
        return
    if "is_logged_in" in st.user:
        st.title("causalda")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    cookie = f"{COOKIE}={_token()}; path=/; max-age={_YEAR_SECONDS}; samesite=lax"
    secure = "(location.protocol === 'https:' ? '; secure' : '')"
    st.sidebar.html(f"<script>document.cookie = '{cookie}' + {secure}</script>", unsafe_allow_javascript=True)


def _token() -> str:
    given = st.context.cookies.get(COOKIE)
    known = isinstance(given, str) and re.fullmatch(r"[0-9a-f]{32}", given)
    return str(st.session_state.setdefault("visitor", given if known else secrets.token_hex(16)))
