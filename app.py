"""The app's entry point: ``streamlit run app.py``."""

from causalda_core.ui import shell

shell.run()
