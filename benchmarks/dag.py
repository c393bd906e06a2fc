"""CAE's DAG step against gCastle's NOTEARS, on planted linear DAGs. Needs: pip install gcastle"""

import logging
import time

import numpy as np
from castle.algorithms import Notears

from benchmarks.simulators import linear_dag
from causalda_core.models.cae.dag import fit_dag
from causalda_core.stats.blas import one_blas_thread

NODES, EDGES, ROWS, GRAPHS = 20, 40, 1000, 5


def ours(rows: np.ndarray) -> np.ndarray:
    return fit_dag(np.cov(rows.T)).edges


def notears(rows: np.ndarray) -> np.ndarray:
    model = Notears()
    model.learn(rows)
    return np.asarray(model.causal_matrix) > 0


def main() -> None:
    logging.disable(logging.INFO)
    planted, seconds = [linear_dag(NODES, EDGES, ROWS, np.random.default_rng(seed)) for seed in range(GRAPHS)], []
    for method in (ours, notears):
        start = time.process_time()
        wrong = [method(rows) != arrows for rows, arrows in planted]
        seconds.append((time.process_time() - start) / GRAPHS)
        distances = [int(np.triu(cells | cells.T).sum()) for cells in wrong]
        print(f"{method.__name__}: SHD {distances}, mean {np.mean(distances):.1f}; {seconds[-1]:.3f} s a graph")
    print(f"{seconds[1] / seconds[0]:.0f} times as fast (goal: 10)")


if __name__ == "__main__":
    with one_blas_thread():
        main()
