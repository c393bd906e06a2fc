"""Who is asking, on a server that others can reach: its owner, a signed-in user, or else this browser."""

import hashlib
import re
import secrets

import streamlit as st

from causalda_core.errors import InputError
from causalda_core.ui.server import reach
from causalda_core.workspace.server import access, ownership, sharing
from causalda_core.workspace.store.folders import home

COOKIE = "causalda_visitor"
_YEAR_SECONDS = 365 * 24 * 3600
_WRONG_KEY = "That is not this server's key. Use the owner's link in the terminal where the server was started."


def viewer() -> access.Viewer | None:
    """The person who opened this page, or None if only this computer can reach the server."""
    if not sharing.is_reachable():
        return None
    secret = f"user {st.user.get('iss')} {st.user.get('sub')}" if st.user.get("is_logged_in") else _token()
    # A digest, so that a project's file does not hold the cookie that opens it.
    id = hashlib.sha256(secret.encode()).hexdigest()[:32]
    return access.Viewer(id, sharing.is_open_to_all() or "began_alone" in st.session_state or _has_key())


def visitor() -> str | None:
    """The id under which this person's new projects are kept and counted. The server's owner has none."""
    person = viewer()
    return None if person is None or person.is_owner else person.id


def greet() -> None:
    """Take the owner's key from the address, ask for a sign-in if Streamlit has one set up, and set the cookies."""
    reach.check_request()
    given = st.query_params.pop(reach.OWNER_PARAMETER, None)
    if not sharing.is_reachable():
        st.session_state["began_alone"] = True  # so this tab goes on working if a proxy turns up later
        return
    accepted = given is None or _take_key(given)
    if "is_logged_in" in st.user and not st.user.get("is_logged_in") and not _has_key():
        st.title("causalda")
        st.button("Sign in", type="primary", on_click=st.login)
        st.stop()
    key = st.session_state["owner_key"] if _has_key() else ""
    scripts = [_cookie_script(COOKIE, _token())]
    if key or "left_as_owner" in st.session_state:
        scripts.append(_cookie_script(_owner_cookie(), key))
    st.sidebar.html(f"<script>{'; '.join(scripts)}</script>", unsafe_allow_javascript=True)
    if not accepted:
        raise InputError(_WRONG_KEY)


def who_sees_what() -> None:
    """Home's note on whose projects are listed, with the owner's way in and out."""
    if not sharing.is_reachable():
        return
    if sharing.is_open_to_all():
        st.caption(":material/lock_open: This server is open to all: every visitor can open and change these projects.")
    elif _has_key():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                ":material/key: You are this server's owner. Visitors cannot see your projects.", width="content"
            )
            st.button("Sign out as owner", type="tertiary", on_click=_leave)
    else:
        st.caption(":material/lock: Other visitors of this server cannot see your projects, and you cannot see theirs.")
        with st.expander("Do you run this server? Open your own projects", width=620):
            st.markdown(
                "Open the **owner's link**, which is printed in the terminal where the server runs, or paste it here. "
                "It opens the projects that you made on localhost or as the owner, and has no quota or time limit."
            )
            with st.form("owner", clear_on_submit=True, border=False):
                given = st.text_input("The owner's link, or the key at its end", type="password")
                if st.form_submit_button("Sign in as owner"):
                    if not _take_key(given.rpartition("=")[2]):
                        raise InputError(_WRONG_KEY)
                    st.rerun()


def _take_key(given: str) -> bool:
    if right := ownership.is_owner_key(given):
        st.session_state["owner_key"] = given.strip()
    return right


def _has_key() -> bool:
    """Whether this browser has the owner's key. Every page checks anew, so a new key shuts out the old one."""
    given = st.session_state.setdefault("owner_key", st.context.cookies.get(_owner_cookie()))
    return isinstance(given, str) and ownership.is_owner_key(given)


def _leave() -> None:
    st.session_state.update(owner_key=None, left_as_owner=True, project=None)
    st.session_state.pop("began_alone", None)
    st.query_params.pop("project", None)


def _owner_cookie() -> str:
    """The name of the owner's cookie. It depends on the home, since browsers share cookies between ports."""
    return f"causalda_owner_{hashlib.sha256(bytes(home())).hexdigest()[:8]}"


def _cookie_script(name: str, value: str) -> str:
    """JavaScript that sets a cookie, or removes it if the value is empty."""
    cookie = f"{name}={value}; path=/; max-age={_YEAR_SECONDS if value else 0}; samesite=lax"
    return f"document.cookie = '{cookie}' + (location.protocol === 'https:' ? '; secure' : '')"


def _token() -> str:
    """The random secret that identifies this browser: the one in its cookie, or else a new one."""
    given = st.context.cookies.get(COOKIE)
    known = isinstance(given, str) and re.fullmatch(r"[0-9a-f]{32}", given)
    return str(st.session_state.setdefault("visitor", given if known else secrets.token_hex(16)))
