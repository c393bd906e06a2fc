"""Streamlit's own command, which also prints the owner's link as soon as the server has its port.

Under a plain ``streamlit run``, none of the app's code runs before the first visit, so the link is printed then.
"""

import threading
import time

from streamlit import runtime
from streamlit.web.cli import main

from causalda_core.ui.server import reach


def _announce_when_listening() -> None:
    while not runtime.exists() or runtime.get_instance().state is runtime.RuntimeState.INITIAL:
        time.sleep(0.05)
    reach.check_settings()


if __name__ == "__main__":
    threading.Thread(target=_announce_when_listening, daemon=True).start()
    main(prog_name="streamlit")
