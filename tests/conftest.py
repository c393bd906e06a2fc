import gc

import pytest
from hypothesis import settings

import causalda_core as cda
from causalda_core.data.roles import Roles, image_roles, split
from causalda_core.datasets.simulation import hospital_study
from causalda_core.io.containers import File
from causalda_core.io.tables.reading import Table
from tests.clinic import training_data
from tests.shapes import two_domains

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # with every library loaded, each search for garbage is slow


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is slow if it needs a browser or a fit of the default size. Others that are say so themselves."""
    for item in items:
        if item.path.parent.name == "browser" or {"gdan", "cgdan", "image_gdan"} & set(item.fixturenames):
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own projects."""
    monkeypatch.setenv("CAUSALDA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def study():
    """Two labelled hospitals and a target, small enough for a quick fit."""
    return hospital_study({"north": 0.0, "south": 0.8, "west": 2.2}, rows=250, seed=1)


@pytest.fixture(scope="session")
def data(study):
    return split(Table(study.frame, []), Roles("disease", "hospital", ("west",)))


@pytest.fixture(scope="session")
def gdan(data):
    return cda.GDAN(steps=200, random_state=0).fit(data.X, data.y, data.domain)


@pytest.fixture(scope="session")
def cgdan(data, study):
    return cda.CGDAN(study.graph, steps=200, random_state=0).fit(data.X, data.y, data.domain)


@pytest.fixture(scope="session")
def pictures():
    """Shapes, upright with labels and turned by 60° without."""
    table = cda.read_images(File("shapes.zip", two_domains()))
    return split(table, image_roles(("turned",)))


@pytest.fixture(scope="session")
def image_gdan(pictures):
    return cda.GDAN(steps=100, random_state=0).fit(pictures.images, pictures.y, pictures.domain)


@pytest.fixture(scope="session")
def clinic_gdan():
    return cda.GDAN(steps=150, preset="quick", random_state=0).fit(*training_data())


@pytest.fixture(scope="session")
def clinic_cae():
    return cda.CAE(steps=30, random_state=0).fit(*training_data())
