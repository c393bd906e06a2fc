"""Calibration: what `sample` and `translate` add to the mechanisms, so that each known domain comes out as it is.

A few coordinates of θ cannot hold every difference between many domains, and a mechanism's few straight pieces cannot
hold a heap of zeros. So after training, each column's distribution is corrected in each domain (`margins`), and the
noise gets a richer joint distribution (`mixture`). Between the domains, both are blended by θ (`blending`).

The predictors and the checks of trust read the mechanisms alone, since a corrected target would always look right.
"""
