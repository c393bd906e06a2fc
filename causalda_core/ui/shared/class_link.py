"""The link that gives each student a copy of a project, and its QR code for the projector."""

from urllib.parse import urljoin, urlparse

import segno
import streamlit as st

from causalda_core.workspace.server import classroom
from causalda_core.workspace.store.project import Project

_ASKED = "class_link_slide"


def controls(project: Project, menu_key: str) -> None:
    """These stand in the menu of this key, which closes to make way for the QR code."""
    token = classroom.handout_of(project)
    with st.container(horizontal=True):
        if st.button("Update the link" if token else "Make a link for a class", icon=":material/share:"):
            token = classroom.hand_out(project)
        if token:
            changes = {_ASKED: True, menu_key: False}
            st.button("Show the QR code", icon=":material/qr_code_2:", on_click=st.session_state.update, args=[changes])
        if token and st.button("Withdraw it"):
            classroom.withdraw(project)
            st.rerun()
    if token:
        st.code(_link(_address(), token), None, wrap_lines=True)
        st.caption("Whoever opens this gets a copy of their own, with the data, graph and runs as they were then.")
        st.caption("The copy also holds files that you have since removed or replaced in this project.")
        if _is_local(_address()):
            st.caption("For other devices, put this computer's network name in place of *localhost*.")


def slide_if_asked(project: Project) -> None:
    if st.session_state.pop(_ASKED, False) and (token := classroom.handout_of(project)):
        _slide(token)


@st.dialog("Scan this for a copy of your own", width="medium")
def _slide(token: str) -> None:
    if _is_local(address := _address()):
        label = "Other devices cannot reach localhost. Put this computer's network name or number in its place"
        address = st.text_input(label, address, 200).strip()
    link = _link(address, token)
    with st.container(horizontal_alignment="center"):
        st.image(segno.make_qr(link).png_data_uri(scale=20), width=400, alt="The class link as a QR code")
    st.container(key="class_link").code(link, None, wrap_lines=True)


def _address() -> str:
    return urljoin(st.context.url or "/", ".")


def _is_local(address: str) -> bool:
    return urlparse(address).hostname in ("localhost", "127.0.0.1", "::1")


def _link(address: str, token: str) -> str:
    return f"{address.rstrip('/')}/?copy={token}"
