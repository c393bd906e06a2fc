"""The audit's findings, each with its remedy."""

import streamlit as st

from causalda_core.errors import counted
from causalda_core.ui.shared.text import messages, plain
from causalda_core.workspace.views import data_overview
from causalda_core.workspace.views.data_overview import Overview

_MOST_LISTED = 15


def audit_panel(seen: Overview) -> None:
    findings = seen.findings
    if not findings and seen.gaps.empty:
        st.markdown(":green[:material/check_circle:] The audit found nothing to mend.")
        return
    title = f"Audit: {counted(len(findings), 'thing')} to check" if findings else "Audit: only a few gaps"
    with st.expander(title, expanded=bool(findings), icon=":material/warning:" if findings else ":material/info:"):
        for number, finding in enumerate(findings[:_MOST_LISTED]):
            words, action = st.columns([7, 2], vertical_alignment="center")
            words.markdown(plain(finding.text))
            # The key names the finding, so that a click cannot land on another after a change elsewhere.
            if action.button(finding.remedy, key=f"mend-{number}-{hash(finding.text)}", width="stretch"):
                with messages():
                    data_overview.mend(seen.project, finding)
                    st.rerun()
        if len(findings) > _MOST_LISTED:
            st.caption(f"{len(findings) - _MOST_LISTED} more will show as you mend these.")
        if not seen.gaps.empty:
            st.caption("Gaps by column and domain, in percent. The models work with gaps as they are.")
            st.dataframe((100 * seen.gaps).round(1), alt="The share of gaps by column and domain")
