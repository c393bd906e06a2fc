"""What users install: a wheel built from the sdist, and pip's own build from a git URL."""

import os
import subprocess
import sys
import sysconfig
import tarfile
import venv
import zipfile

import pandas as pd
from playwright.sync_api import expect

from causalda_core.datasets.simulation import hospital_study
from causalda_core.files import app_folder
from tests.browser.driver import server, visitor


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_installed_wheel_starts_the_app_fits_predicts_and_exports(executable, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=app_folder())
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        sdist.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=source)
    (wheel,) = tmp_path.glob("*.whl")
    for step in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit --no-gpg-sign -m test"):
        run("git", *step.split(), cwd=source)
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    run(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", "git", f"git+{source.as_uri()}", cwd=tmp_path)
    assert zipfile.ZipFile(tmp_path / "git" / wheel.name).namelist() == zipfile.ZipFile(wheel).namelist()

    # It borrows this environment's libraries, but not the .pth file that leads to the checkout.
    venv.create(tmp_path / "env", symlinks=os.name != "nt")
    python, command = tmp_path / "env/bin/python", tmp_path / "env/bin/causalda"
    run(*pip, "--python", python, "install", "--no-deps", "--no-index", "--no-compile", wheel, cwd=tmp_path)
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert str(tmp_path / "env") in run(python, "-c", "import causalda_core as c; print(c.__file__)", cwd=tmp_path)

    hospital_study(rows=60).frame.to_csv(tmp_path / "study.csv", index=False)
    run(
        command,
        *["fit", "study.csv", "--label", "disease", "--domain", "hospital", "--model", "gdan", "--steps", "20"],
        cwd=tmp_path,
    )
    run(command, "predict", "model.cda", "study.csv", cwd=tmp_path)
    rows = pd.read_csv(tmp_path / "predictions.csv")
    assert (rows.predicted_disease == rows.disease).mean() > 0.75

    run(command, "export", "model.cda", "-o", "demo.html", "--title", "Wards", "--real", "study.csv", cwd=tmp_path)

    home = tmp_path / "home"
    with server(home, command=[str(command)]) as (url, _), visitor(executable, url, home) as app:
        app.page.goto((tmp_path / "demo.html").as_uri())
        expect(app.text("Ashford, real")).to_be_visible()
        app.open()
        expect(app.page.locator(".sweep .rail input")).to_be_visible()
        app.click("Open this demo")
        app.go("Graph")
        app.discover()
        app.open("learn?lesson=Class+plan")
        expect(app.text("Domain shift in 60 minutes")).to_be_visible()
        assert app.script_errors == [] and app.hosts - {None} == {"localhost"}
