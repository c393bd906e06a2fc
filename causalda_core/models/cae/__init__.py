"""The Causal AutoEncoder (Yang, Yu, Cao, Liu, Wang and Li)."""
