"""Training, predicting and exporting from start to end, as both the command and the app do them."""
