from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import causalda_core as cda
from causalda_core.data.images import prepare_images
from causalda_core.datasets.image_factors import moved
from causalda_core.evaluation.score_targets import evaluate
from causalda_core.io.images.pixels import as_bytes
from causalda_core.models.images.alignment import align
from causalda_core.models.images.real_images import RealImages, as_tensor
from causalda_core.models.images.theta import place_domains
from causalda_core.models.images.warp import Views, matrices
from causalda_core.stats.threads import one_thread
from tests.shapes import STROKES, class_means, shapes

pytestmark = pytest.mark.xdist_group("images")
ASKED = np.resize(list(STROKES), 600)


def stacked(*domains, labelled=1):
    X, y = (np.concatenate(parts) for parts in zip(*domains, strict=True))
    domain = np.repeat(range(len(domains)), [len(labels) for _, labels in domains])
    return X, np.where(domain < labelled, y, None), domain


def middle_ratio(model, ends, middle):
    """The error at the middle θ, over a cross-fade's."""
    truth = class_means(*shapes(600, 9, **middle))
    made = class_means(*model.sample(len(ASKED), theta=model.theta_.mean(), y=ASKED, random_state=0))
    fade = np.mean([class_means(*shapes(600, 9, **end)) for end in ends], axis=0)
    return np.square(made - truth).mean() / np.square(fade - truth).mean()


def lined_up(*domains, labelled=1):
    """The views and θ, in the order of the domains."""
    data = prepare_images(*stacked(*domains, labelled=labelled), "auto")
    real, rng, order = RealImages.of(data), torch.Generator().manual_seed(0), data.table.given_order
    with one_thread():
        views = align(real, rng, lambda: True)
        return Views(views.table[order]), place_domains(real, views, None, rng)[order].numpy()


def test_the_middle_theta_turns_half_of_the_way_without_target_labels(image_gdan):
    assert middle_ratio(image_gdan, [{"rotation": 0}, {"rotation": 60}], {"rotation": 30}) < 0.15


def test_adapting_beats_the_same_network_on_the_source_alone(image_gdan, pictures):
    scores = evaluate(image_gdan, pictures)["turned"].scores
    assert scores["GDAN"]["Accuracy"] > 0.95 and scores["Same network"]["Accuracy"] < 0.8


@pytest.mark.slow
def test_theta_thickens_strokes_which_no_warp_can():
    ends = [shapes(90, 0), shapes(90, 1, thickness=2)]
    model = cda.GDAN(steps=150, random_state=0).fit(*stacked(*ends, labelled=2))
    first, second = model.theta_.to_numpy()
    ink = [model.sample(300, theta=first + at * (second - first), random_state=0)[0].mean() for at in (0, 0.5, 1)]
    real = [shapes(300, 9, thickness=pixels)[0].mean() / 255 for pixels in (0, 1, 2)]
    assert real[2] > 1.5 * real[0]
    np.testing.assert_allclose(ink, real, rtol=0.12)


@pytest.mark.parametrize(
    ("matrix", "shift", "size"),
    [
        ([[0, 1], [-1, 0]], (0, 0), (16, 16)),
        ([[0.7, 0], [0, 0.7]], (0, 0), (16, 16)),
        ([[1, 0], [0, 1]], (2, -3), (14, 22)),
        ([[1, 0], [0.5, 1]], (0, 0), (22, 14)),
        ([[1, 0], [0, 1]], (0, 0), (16, 16)),
    ],
)
def test_the_planted_warp_is_found_without_labels(matrix, shift, size):
    images, labels = shapes(150, 1, size)
    views, _ = lined_up(shapes(150, 0, size), (as_bytes(moved(images / 255, np.array(matrix), shift)), labels))
    found = matrices(views.logs)[1].numpy()
    np.testing.assert_allclose(found[:2, :2], np.array(matrix)[::-1, ::-1], atol=0.1)
    np.testing.assert_allclose(found[:2, 2] * max(size) / 2, shift[::-1], atol=0.4)


@pytest.mark.parametrize("retone", [lambda x: 1 - x, lambda x: 0.4 + 0.2 * x, lambda x: x * [0.9, 0.0, 0.3]])
def test_a_change_of_tone_is_undone_and_shown_again(retone):
    grey, labels = shapes(60)
    plain = grey.repeat(3, axis=3)
    toned = as_bytes(retone(plain / 255))
    views, _ = lined_up((plain, labels), (toned, labels))
    assert (views.undo(as_tensor(toned), torch.ones(60, dtype=torch.long)) - as_tensor(plain)).abs().max() < 0.05
    assert (views.show(as_tensor(plain), 1) - as_tensor(toned)).abs().max() < 0.05


def test_theta_has_a_coordinate_for_each_factor():
    turns = lined_up(*(shapes(150, index, rotation=30 * index) for index in range(3)), labelled=3)[1]
    assert turns.shape == (3, 1) and abs(turns[1, 0] - turns[[0, 2]].mean()) < 0.05
    grid = [shapes(150, index, rotation=45 * (index % 2), contrast=100 - 60 * (index // 2)) for index in range(4)]
    theta = lined_up(*grid, labelled=4)[1]
    assert theta.shape == (4, 2)
    np.testing.assert_allclose(theta[0] + theta[3], theta[1] + theta[2], atol=0.1)


@given(st.floats(-3, 3), st.floats(-0.3, 0.3), st.floats(-0.3, 0.3))
def test_half_of_a_warp_twice_is_the_whole(angle, scale, shift):
    log = torch.tensor([[[scale, -angle, shift], [angle, scale, 0.0]]])
    torch.testing.assert_close(matrices(log / 2) @ matrices(log / 2), matrices(log), atol=1e-4, rtol=0)


def test_samples_have_the_form_of_the_images_and_move_smoothly(image_gdan):
    X, y = image_gdan.sample(50, random_state=1)
    assert X.shape == (50, 16, 16) and X.dtype.kind == "f" and 0 <= X.min() < X.max() <= 1
    assert y.name == "label" and (image_gdan.predict(X) == y).mean() > 0.9
    near, other = (image_gdan.sample(50, theta=[0.51], y=y, random_state=seed)[0] for seed in (1, 2))
    here = image_gdan.sample(50, theta=[0.5], y=y, random_state=1)[0]
    assert np.abs(near - here).mean() < 0.2 * np.abs(other - here).mean()
    np.testing.assert_allclose(image_gdan.label_prior_, 1 / 3, atol=0.03)


def test_a_saved_model_gives_the_same_answers(image_gdan, pictures, tmp_path):
    image_gdan.save(tmp_path / "m.cda")
    again = cda.load(tmp_path / "m.cda")
    assert again.get_params() == image_gdan.get_params() and again.image_shape_ == (16, 16)
    expected = image_gdan.predict_proba(pictures.images, pictures.domain)
    np.testing.assert_array_equal(again.predict_proba(pictures.images / 255, pictures.domain), expected)
    np.testing.assert_array_equal(again.sample(9, random_state=0)[0], image_gdan.sample(9, random_state=0)[0])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_seed_alone_decides_a_fit_on_odd_colour_images(preset):
    X, y, domain = stacked(shapes(21, 0, (9, 14), tint=0), shapes(21, 1, (9, 14), tint=200))
    y[-3:] = list(STROKES)
    model, state = cda.GDAN(preset=preset, steps=4, random_state=0), torch.random.get_rng_state()
    previews = []
    model.fit(X, y, domain, progress=lambda step: step.preview and previews.append(step.preview().shape))
    order = np.random.default_rng(0).permutation(len(X))
    other = clone(model).fit(X[order] / 255, pd.Series(y[order], index=order), np.array(["z", "a"])[domain][order])
    made = model.sample(6, random_state=0)[0]
    assert made.shape == (6, 9, 14, 3) and set(previews) == {(2, 3, 3, 9, 14, 3)}
    np.testing.assert_array_equal(made, other.sample(6, random_state=0)[0])
    assert torch.equal(state, torch.random.get_rng_state())


def test_the_papers_preset_learns_the_classes():
    source = shapes(90, 0, (8, 8))
    model = cda.GDAN(preset="paper", steps=150, random_state=0).fit(*stacked(source, shapes(90, 1, (8, 8))))
    assert (model.predict(source[0], 0) == source[1]).mean() > 0.8


@pytest.mark.parametrize("stage", ["Lining up the domains", "Learning to read"])
def test_an_early_stop_still_gives_a_predictor(pictures, stage):
    model = cda.GDAN(steps=30, random_state=0)
    model.fit(pictures.images, pictures.y, pictures.domain, progress=lambda step: step.stage != stage)
    known = pictures.y.notna().to_numpy()
    assert model.stopped_ and (model.predict(pictures.images[known], "upright") == pictures.y[known]).mean() > 0.9


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda d: replace(d, images=d.images.astype(float)), "run from 0 to 255.*divide"),
        (lambda d: replace(d, images=d.images / 127 - 1), "subtract"),
        (lambda d: replace(d, images=d.images * np.nan), "missing or infinite"),
        (lambda d: replace(d, images=d.images[:, None]), "channels last"),
        (lambda d: replace(d, images=d.images[..., None].repeat(4, 3)), "alpha"),
        (lambda d: replace(d, images=d.images.repeat(5, 2)), "80×16.*to 64"),
        (lambda d: replace(d, images=[*d.images[:-1], d.images[0, :8]]), "differ in size"),
        (lambda d: replace(d, images=d.images[:-1]), "180 values for 179"),
        (lambda d: replace(d, y=np.linspace(0, 1, 180)), "need classes"),
        (lambda d: replace(d, domain=["a"] * 180), "one domain"),
    ],
)
def test_unusable_images_are_refused_with_the_cause(pictures, spoil, cause):
    data = spoil(pictures)
    with pytest.raises(cda.InputError, match=cause):
        cda.GDAN().fit(data.images, data.y, data.domain)


def test_images_in_the_wrong_place_are_refused(image_gdan, pictures, data):
    arguments = pictures.images, pictures.y, pictures.domain
    for call, cause in [
        (lambda: cda.CGDAN().fit(*arguments), "fit GDAN"),
        (lambda: cda.discover(*arguments), "no causal graph"),
        (lambda: cda.GDAN().fit(pictures.images, pictures.y, pictures.domain, checkpoint="c"), "keep no checkpoint"),
        (lambda: cda.GDAN(preset="best").fit(*arguments), "preset must be"),
        (lambda: image_gdan.predict(pictures.images[:, :8]), "16×8 grey.*16×16 grey"),
        (lambda: image_gdan.predict(pictures.images[0]), r"X\[None\]"),
    ]:
        with pytest.raises(cda.InputError, match=cause):
            call()


def test_a_new_domain_is_lined_up_and_old_answers_stay(image_gdan, pictures, tmp_path):
    X, y = shapes(240, seed=7, rotation=-60)
    image_gdan.adapt(X, domain="back").save(tmp_path / "model.cda")
    newer = cda.load(tmp_path / "model.cda")
    upright, turned = (image_gdan.theta_.iloc[:, 0][name] for name in sorted(image_gdan.domains_, reverse=True))
    assert (newer.predict(X, "back") == y).mean() > 0.9 > 0.7 > (image_gdan.predict(X, "upright") == y).mean()
    assert (newer.theta_.loc["back"].iloc[0] - upright) / (turned - upright) == pytest.approx(-1, abs=0.2)
    before, after = (model.predict_proba(pictures.images, pictures.domain) for model in (image_gdan, newer))
    np.testing.assert_array_equal(after, before)


def test_a_real_image_is_turned_into_the_other_domain_and_keeps_its_own_strokes(image_gdan):
    (upright, labels), (turned, _) = (shapes(60, 5, rotation=angle) for angle in (0, 60))
    translated = image_gdan.translate(upright, domain="upright", to="turned")
    assert (translated.shape, translated.dtype) == (upright.shape, upright.dtype)
    own, of_another = (np.square(translated / 255 - np.roll(turned, by, 0) / 255).mean() for by in (0, len(STROKES)))
    assert own < 0.4 * of_another and own < 0.1 * np.square(upright / 255 - turned / 255).mean()
    np.testing.assert_array_equal(image_gdan.translate(upright, labels, domain="upright", to="upright"), upright)
