"""Stopping, going on, breaking down, other devices, and the paper's recipe."""

import numpy as np
import pytest
import torch

import causalda_core as cda
from causalda_core.data.dataset import prepare_domains
from causalda_core.models.optimisation import minimise
from causalda_core.models.recipe import Recipe
from causalda_core.models.tabular.context import FitContext
from causalda_core.models.tabular.generator import training
from causalda_core.models.tabular.generator.generative_model import GenerativeModel
from causalda_core.models.tabular.generator.initialisation import initial_generator
from causalda_core.models.tabular.generator.schedule import Schedule
from causalda_core.models.tabular.generator.structure import structure_from_graph
from causalda_core.models.tabular.reporter import Reporter
from causalda_core.models.tabular.rows import Rows, TrainingRows, as_tensor, level_spacing
from causalda_core.models.tabular.shift.prior import LabelPrior
from causalda_core.settings import TrainingSettings
from tests.models import pretend_gpu


@pytest.fixture
def small(data):
    rows = data.X.index[data.domain != "south"][::2]
    return data.X.loc[rows], data.y[rows], data.domain[rows]


@pytest.mark.parametrize(("falls_until", "least", "most"), [(0, 500, 620), (800, 900, 1050), (9999, 1500, 1500)])
def test_the_rule_stops_soon_after_the_loss_stops_falling(falls_until, least, most):
    rng, schedule, rates = np.random.default_rng(0), Schedule.of(None, length=1.5), []
    while not schedule.finished:
        rates.append(schedule.rate)
        schedule.advance({"loss": -0.03 * min(schedule.step, falls_until) + rng.normal()})
        assert schedule.step <= schedule.expected
    assert least <= schedule.step <= most and schedule.ran_out == (falls_until > most)
    assert rates == sorted(rates, reverse=True) and 0 < rates[-1] < 0.01


def test_going_on_from_a_checkpoint_gives_the_unbroken_result(small, tmp_path):
    path, steps = tmp_path / "state", []
    stopped = cda.GDAN(steps=60, preset="quick").fit(*small, checkpoint=path, progress=lambda step: step.done < 35)
    seed = training.Checkpoint.seed_in(path)
    resumed = cda.GDAN(steps=60, preset="quick").fit(*small, checkpoint=path, progress=steps.append)
    unbroken = cda.GDAN(steps=60, random_state=seed, preset="quick").fit(*small)
    assert stopped.steps_ == 35 and steps[0].done == 36 and resumed.steps_ == 60
    np.testing.assert_array_equal(resumed.predict_proba(small[0]), unbroken.predict_proba(small[0]))
    with pytest.raises(cda.InputError, match="other data, another graph or other settings"):
        cda.GDAN(steps=60, preset="quick").fit(
            small[0].assign(age=small[0].age[::-1].to_numpy()), *small[1:], checkpoint=path
        )
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(cda.InputError, match="damaged"):
        cda.GDAN(steps=60, preset="quick").fit(*small, checkpoint=path)


def test_descent_gets_past_a_nan_and_says_so_if_it_cannot():
    weight, calls = torch.zeros(1, requires_grad=True), []

    def objective(step):
        calls.append(step)
        return (weight - 3).square().sum() * (torch.nan if len(calls) == 70 else 1), {}

    assert minimise(objective, [weight], 400, 0.1) and weight.item() == pytest.approx(3, abs=0.01)
    with pytest.raises(cda.InputError, match="even after going back 6 times"):
        minimise(lambda step: (weight.sum() * torch.nan, {}), [weight], 10, 0.1)


def test_a_wild_learning_rate_still_gives_a_model_with_a_note(small):
    model = cda.GDAN(steps=60, learning_rate=300, random_state=0, preset="quick").fit(*small)
    assert "broke down" in " ".join(model.notes_) and np.isfinite(model.predict_proba(small[0])).all()
    assert np.isfinite(model.sample(50, random_state=0)[0].astype(float)).all(axis=None)


def test_more_coordinates_than_the_domains_can_identify_bring_a_warning(small):
    with pytest.warns(UserWarning, match="1 domain with labels can identify at most 1"):
        model = cda.GDAN(theta_dim=2, random_state=0, preset="quick").fit(*small, progress=lambda step: False)
    assert "Theorem 1" in model.notes_[-1]
    assert cda.GDAN(random_state=0, preset="quick").fit(*small, progress=lambda step: False).theta_.shape == (2, 1)


@pytest.mark.parametrize(("paper", "task"), [(False, "auto"), (False, "regression"), (True, "auto")])
@pytest.mark.slow
def test_training_on_another_device_mixes_no_tensors_and_comes_home(study, data, monkeypatch, tmp_path, paper, task):
    y = data.y.map({"ill": 1.0, "healthy": 0.0})
    rows = prepare_domains(data.X.mask(np.eye(*data.X.shape) > 0), y, data.domain, task)
    structure = structure_from_graph(study.graph, rows.encoder, 2, None)
    structure = structure.as_in_the_paper(8, 1, None) if paper else structure

    @torch.no_grad()
    def trained(checkpoint=None):
        recipe, spacing = Recipe.paper() if paper else Recipe(), level_spacing(rows.encoder)
        context = FitContext(recipe, TrainingSettings(steps=8), torch.Generator().manual_seed(0), Reporter(None, 8))
        exact = Rows(as_tensor(rows.values), torch.tensor(rows.domain))
        tensors = TrainingRows.of(exact, rows.is_target.nonzero()[0].tolist(), spacing, context.rng)
        generator = initial_generator(structure, rows.encoder, tensors, context)
        model = GenerativeModel(generator, LabelPrior.of(exact.values[:, -1], exact.domain), [], spacing)
        training.train_generator(model, tensors, 0.0, context, checkpoint)
        return model.theta

    at_home = trained()
    monkeypatch.setattr(training, "device_for", lambda name: pretend_gpu.DEVICE)
    with pretend_gpu.Literals(), pretend_gpu.Operations() as operations:
        away = trained(tmp_path / "state")
    assert operations.count > 1000 and type(away) is torch.Tensor
    torch.testing.assert_close(away, at_home, atol=1e-3, rtol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_model_trained_on_a_gpu_loads_on_the_cpu(data, tmp_path):
    cda.GDAN(device="cuda", random_state=0).fit(data.X, data.y, data.domain).save(tmp_path / "model.cda")
    west = data.domain == "west"
    assert (cda.load(tmp_path / "model.cda").predict(data.X[west]) == data.held_out[west]).mean() > 0.85


@pytest.mark.parametrize(("device", "message"), [("tpu", "device must be"), ("cuda:99", "no GPU 'cuda:99'")])
def test_a_device_that_is_not_there_is_refused(small, device, message):
    with pytest.raises(cda.InputError, match=message):
        cda.GDAN(device=device).fit(*small)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.slow
def test_the_papers_preset_learns_a_shift_and_survives_saving(causal, tmp_path):
    rng = np.random.default_rng(0)
    y, site = rng.integers(2, size=(2, 600))
    X = np.column_stack([4 * y + 2 * site + rng.normal(size=600), rng.random(600) < 0.2 + 0.2 * y])
    graph = cda.CausalGraph(["y", "x0", "x1"], [("y", "x0"), ("y", "x1")], changing=["x0"])
    settings = {"preset": "paper", "steps": 300, "random_state": 0}
    model = (cda.CGDAN(graph, **settings) if causal else cda.GDAN(**settings)).fit(X, np.where(site, np.nan, y), site)
    model.save(tmp_path / "model.cda")
    loaded, target = cda.load(tmp_path / "model.cda"), site == 1
    assert (
        (loaded.predict(X[target]) == y[target]).mean()
        > 0.93
        > (loaded.predict(X[target], adapted=False) == y[target]).mean() + 0.1
    )
    np.testing.assert_array_equal(loaded.sample(20, random_state=0)[0], model.sample(20, random_state=0)[0])
    assert model.tabular_.generator.banks[0].inner.shape[1] == (64 if causal else 128) and model.theta_.shape == (2, 1)
