"""The generator of a table's rows, and its training. A good order to read it in:

structure     which column is made from which
mechanisms    how one column is made from its parents, its noise and θ
network       all mechanisms, run in the order of the graph
objective     the loss
training      the loop, with `schedule`
noise_bank    what follows training, with `noise` and `theta`
"""
