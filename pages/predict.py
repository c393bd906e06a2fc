"""Predict: what does my saved model say about this file?"""

import streamlit as st

from causalda_core.ui import shell
from causalda_core.ui.predict import new_rows
from causalda_core.ui.shared import navigation
from causalda_core.ui.shared.prediction_table import download_button, first_rows
from causalda_core.ui.shared.text import messages

shell.ensure()

st.title("Predict")
st.markdown("Use a saved model on a new file, without training. **Download the model**, on Evaluate, gives you one.")
left, right = st.columns(2, gap="large")
model = rows = None
with left, messages():
    model = new_rows.model_box(navigation.current_project())
with right, messages():
    rows = new_rows.rows_box(model)
with messages():
    if rows is not None and (predictions := new_rows.predictions_for(rows)) is not None:
        st.subheader("Predictions", anchor=False)
        new_rows.remarks(predictions)
        table = predictions.table
        download_button(lambda: table, "predictions.csv")
        first_rows(predictions, rows.table.images, len(table))
