"""GDAN on images. Inside this package, images are float tensors of shape (n, c, h, w), with values from 0 to 1.

The *common frame* is the pose and tone in which all domains' images look most alike. A domain's *view* is the warp and
the change of tone that lead from there to its own images. The generator draws in the common frame, and the predictor
reads in it. `fit` lists the stages.
"""
