"""Training, predicting and exporting from start to end, as both the command and the app do them."""

CHECKING_TRUST = "Checking whether it can be trusted"
"""The last stage of `train`, which a stop may cut short. It is named here, where reading it loads no library."""
