from causalda_core.graph.matching import matched as matched
