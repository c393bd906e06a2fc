from dataclasses import replace

import pytest

import causalda_core as cda


@pytest.fixture
def check(data):
    return lambda graph: cda.check_graph(graph, data.X, data.y, data.domain)


def test_the_true_graph_and_its_equivalents_pass(study, check):
    assert check(study.graph) == check(replace(study.graph, changing=None)) == []
    assert check(study.graph.add_edge("age", "blood_pressure", directed=False)) == []


@pytest.mark.parametrize(
    ("spoil", "suggestion"),
    [
        (lambda graph: graph.remove_edge("fever", "heart_rate").add_edge("age", "heart_rate"), "fever"),
        (lambda graph: graph.remove_edge("disease", "oxygen"), "Add disease → oxygen"),
        (lambda graph: graph.reverse_edge("smoker", "oxygen"), "Turn to smoker → oxygen"),
        (lambda graph: graph.mark_changing("fever", False), "Mark fever as changing"),
    ],
)
def test_the_first_suggestion_mends_a_spoilt_graph(study, check, spoil, suggestion):
    findings = check(spoil(study.graph))
    assert suggestion in findings[0].suggestion
    assert check(findings[0].apply(spoil(study.graph))) == []


def test_findings_come_worst_first_and_lead_from_a_blank_graph_to_one_that_fits(study, check):
    graph = cda.CausalGraph(study.graph.nodes, changing=[], label="disease")
    findings = check(graph)
    assert len(findings) > 7 and [f.log_p for f in findings] == sorted(f.log_p for f in findings)
    for _ in range(20):
        if findings := check(graph):
            graph = findings[0].apply(graph)
    assert findings == [] and graph.compare(study.graph).recall == 1


def test_a_graph_of_other_columns_is_refused(check):
    with pytest.raises(cda.InputError, match="node 'pulse'"):
        check(cda.CausalGraph(["age", "pulse"]))
