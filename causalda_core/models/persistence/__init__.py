"""The parts of the model file that all models share: its container, its JSON header, and its earlier versions."""
