"""The Causal AutoEncoder (Yang, Yu, Cao, Liu, Wang and Li, 2021)."""
