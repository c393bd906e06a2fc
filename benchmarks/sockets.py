"""A visitor without a browser: it speaks Streamlit's own protocol, so the server does all that it would for one."""

import secrets
import time
from urllib.parse import urlparse

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect
from websockets.typing import Origin, Subprotocol

from causalda_core.ui.server.visitors import COOKIE

_ERROR_ALERT = 1


class Socket:
    def __init__(self, url: str) -> None:
        self.connection = connect(
            f"ws://{urlparse(url).netloc}/_stcore/stream",
            origin=Origin(url),
            subprotocols=[Subprotocol("streamlit")],
            additional_headers={"Cookie": f"{COOKIE}={secrets.token_hex(16)}"},
            max_size=None,
            proxy=None,
            compression=None,
            open_timeout=60,
            ping_interval=None,
        )
        self.query = ""
        self.errors: list[str] = []
        self.tabs: list[tuple[str, str]] = []
        """On the page last run, each tab's widget and title."""

    def ask(self, page: str, tab: tuple[str, str] | None = None) -> None:
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = page, self.query
        if tab:
            request.rerun_script.widget_states.widgets.add(id=tab[0], string_value=tab[1])
        self.connection.send(request.SerializeToString())

    def run(self, page: str, tab: tuple[str, str] | None = None) -> float:
        """The seconds until the page's last message."""
        start, self.tabs, widget = time.perf_counter(), [], ""
        self.ask(page, tab)
        while True:
            message = ForwardMsg.FromString(self.connection.recv(120, decode=False))
            element, block = message.delta.new_element, message.delta.add_block
            if message.HasField("page_info_changed"):
                self.query = message.page_info_changed.query_string
            elif element.HasField("exception"):
                self.errors.append(element.exception.message)
            elif element.HasField("alert") and element.alert.format == _ERROR_ALERT:
                self.errors.append(element.alert.body)
            elif block.HasField("tab_container"):
                widget = block.tab_container.id
            elif block.HasField("tab") and widget:
                self.tabs.append((widget, block.tab.label))
            elif message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return time.perf_counter() - start
