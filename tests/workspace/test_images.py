import io

import numpy as np
import pytest
from PIL import Image

import causalda_core as cda
from causalda_core.inspection.example_images import examples
from causalda_core.io.containers import File
from causalda_core.workflows.live.sweep import Sweep
from causalda_core.workspace.runs.run import runs_of
from causalda_core.workspace.runs.state import outdated_by
from causalda_core.workspace.store import made_domains, project_files
from causalda_core.workspace.store.project import Project
from causalda_core.workspace.views.pretrained import READY, READY_TABLE
from tests.shapes import picture, shapes, two_domains, zipped

pytestmark = pytest.mark.xdist_group("images")


def test_the_three_exports_show_the_models_own_samples(image_gdan, pictures):
    sweep = Sweep(image_gdan, pictures, "upright", "turned", tuple(image_gdan.classes_), 4)
    arrays = np.load(io.BytesIO(sweep.arrays()))
    labels = list(arrays["labels"]) * 3
    middle = image_gdan.sample(len(labels), theta=image_gdan.theta_.mean(), y=labels, random_state=4)[0]
    assert arrays["images"].shape == (21, 3, 9, 16, 16) and arrays["position"][10] == 0.5
    np.testing.assert_allclose(arrays["images"][10].reshape(middle.shape), middle, atol=1e-4)

    def shown(image, box):
        return np.asarray(image.convert("L").crop(box).resize((16, 16), Image.Resampling.LANCZOS)) / 255

    gif, strip = Image.open(io.BytesIO(sweep.gif())), Image.open(io.BytesIO(sweep.strip()))
    gif.seek(gif.n_frames // 2)
    last_tile = (strip.width - 84, strip.height - 84, strip.width, strip.height)
    assert np.abs(shown(gif, (0, 0, 84, 84)) - arrays["images"][-1, 0, 0]).max() < 0.15
    assert np.abs(shown(strip, last_tile) - arrays["images"][-1, 0, -1]).max() < 0.15


def test_real_examples_match_the_class_only_where_training_may_see_it(pictures):
    wanted = ["tee"] * 12
    truth = pictures.y.fillna(pictures.held_out)
    for domain, classes in (("upright", 1), ("turned", 3)):
        rows = [
            (pictures.images == image[..., 0]).all((1, 2)).argmax() for image in examples(pictures, domain, wanted, 0)
        ]
        assert set(pictures.domain[rows]) == {domain} and truth[rows].nunique() == classes and "tee" in set(truth[rows])


def test_the_maker_starts_again_from_the_users_own_images():
    images, labels = shapes(30)
    files = {f"{label}/{index}.png": picture(images[index]) for index, label in enumerate(labels)}
    project = Project.create([File("mine.zip", zipped(files))])
    with pytest.raises(cda.InputError, match="Make domains"):
        project.data()
    for angle in (45, 180):
        made_domains.make_domains(project, made_domains.own_images_key(project), {"rotation": [0, angle]})
    data = project.data()
    assert data.targets == ("180°",) and set(data.y.dropna()) == set(labels)
    upright = [
        image[::-1, ::-1] if domain == "180°" else image for image, domain in zip(data.images, data.domain, strict=True)
    ]
    assert sorted(image.tobytes() for image in upright) == sorted(image.tobytes() for image in images)


def test_a_partly_labelled_domain_keeps_its_labels():
    images, labels = shapes(12)
    folders = [f"a/{label}" for label in labels[:6]] + [f"b/{label}" for label in labels[6:9]] + ["b"] * 3
    files = {f"{folder}/{index}.png": picture(images[index]) for index, folder in enumerate(folders)}
    data = Project.create([File("mine.zip", zipped(files))]).data()
    assert data.y.groupby(data.domain).count().to_dict() == {"a": 6, "b": 3}


def test_a_refused_zip_leaves_nothing_behind_and_a_table_may_follow_images(home):
    project = Project.create([File("shapes.zip", two_domains(9, labelled_target=False))])
    assert project.data().targets == ("turned",)
    before = set(home.parent.rglob("*"))
    with pytest.raises(cda.InputError, match="leads out"):
        project_files.replace_all(project, [File("bad.zip", zipped({"../../../../out.png": b""}))])
    assert set(home.parent.rglob("*")) == before
    project_files.replace_all(
        project, [File("t.csv", b"domain,x,label\n" + b"".join(b"%d,%d,%d.5\n" % (i % 2, i, i) for i in range(20)))]
    )
    assert not project.has_images and project.data().task == "regression"


@pytest.mark.parametrize("key", READY)
def test_a_ready_demo_opens_as_a_finished_run_of_its_own_images(key):
    (run,) = runs_of(READY[key].open())
    model, data = run.model(), run.job.data()
    assert outdated_by(run) is None and model.theta_.shape[1] == len(READY[key].amounts)
    (target,) = data.targets
    rows = (data.domain == target).to_numpy()
    accuracy = (model.predict(data.images[rows]) == data.held_out[rows]).mean()
    assert accuracy == pytest.approx(run.result().comparisons[target].scores["GDAN"]["Accuracy"], abs=0.002)
    fresh = Sweep(model, data, model.domains_[0], model.domains_[-1], tuple(model.classes_), 0).for_the_browser()
    assert fresh.keys() == READY[key].sweep().keys()
    np.testing.assert_allclose(fresh["viewLine"], READY[key].sweep()["viewLine"], atol=1e-4)


def test_the_ready_demos_are_small():
    sizes = [path.stat().st_size for demo in (*READY.values(), READY_TABLE) for path in demo.folder.iterdir()]
    assert len(sizes) == 4 * 3 and sum(sizes) < 5_000_000


def test_the_ready_table_opens_with_its_graph_and_the_score_that_its_model_gets():
    (run,) = runs_of(READY_TABLE.open())
    data = run.job.data()
    rows = data.held_out.notna()
    accuracy = (run.model().predict(data.X[rows], "Chinstrap") == data.held_out[rows]).mean()
    assert accuracy == pytest.approx(run.result().comparisons["Chinstrap"].scores["C-GDAN"]["Accuracy"])
    assert outdated_by(run) is None and "Chinstrap" in run.trust()
