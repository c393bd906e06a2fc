import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import causalda_core as cda
from benchmarks.periods import drifting
from causalda_core import cli
from tests.app.test_priors import cars
from tests.shapes import picture, shapes, two_domains, zipped


@pytest.fixture
def run(study, tmp_path, monkeypatch, capsys):
    """Run the command in a folder with the study's files, and give its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)
    frame = study.frame
    frame.to_csv("all.csv", index=False)
    for name, rows in frame.groupby("hospital"):
        rows.drop(columns=["hospital", "disease"][: 1 + (name == "west")]).to_csv(f"{name}.csv", index=False)
    Path("empty.csv").touch()
    frame.assign(disease="ill").to_csv("one_class.csv", index=False)
    frame.assign(disease=None).to_csv("no_labels.csv", index=False)
    pd.read_csv("west.csv").rename(columns={"fever": "temperature"}).to_csv("other.csv", index=False)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["causalda", *line.split()])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return ended.value.code, *capsys.readouterr()

    return run


@pytest.mark.slow
def test_the_whole_path_from_one_file(run, study):
    assert "label 'disease'; domain 'hospital'; target 'west'" in run("inspect all.csv")[1]
    roles = "all.csv --label disease --domain hospital --target west"
    assert "Changing modules: fever, marker" in run(f"discover {roles} -o g.json")[1]
    status, output, _ = run(f"fit {roles} --graph g.json --model cgdan --steps 200 -o m.cda")
    assert status == 0 and "west: Adapting helped" in output and "Linear model" in output
    assert cda.load("m.cda").graph_ == cda.CausalGraph.load("g.json")

    assert run("predict m.cda all.csv -o p.csv")[0] == 0
    predictions = pd.read_csv("p.csv")
    pd.testing.assert_frame_equal(predictions[study.frame.columns], study.frame)
    assert (predictions.predicted_disease == predictions.disease).groupby(predictions.hospital).mean().min() > 0.85

    fevers = []
    for where in ("--domain north", "--between north west --at 0.5", "--domain west"):
        assert run(f"sample m.cda {where} -n 800 -o s.csv")[0] == 0
        fevers.append(pd.read_csv("s.csv").fever.mean())
    assert fevers == pytest.approx([37.2, 37.7, 38.2], abs=0.15)


@pytest.mark.slow
def test_fit_and_predict_print_the_fork_and_follow_a_stated_prior(run):
    frame = cars().replace("*new*", "new")
    frame.to_csv("cars.csv", index=False)
    frame[["weight"]][frame.origin == "new"].to_csv("later.csv", index=False)
    fit = "fit cars.csv --label mpg --domain origin --target new --model gdan --preset quick --steps 60"
    output = run(fit)[1]
    assert "new: Cannot tell." in output and output.count(cda.load("model.cda").forks_["new"].readings) == 1
    assert "See --target-prior, and causalda suggest" in output
    assert "Stated for 'mpg' in 'new': a mean of 29." in run(f"{fit} --target-prior 29")[1]
    assert cda.load("model.cda").target_prior_ == {"new": 29}

    assert "later: Two readings disagree." in run("predict model.cda later.csv --adapt")[1]
    for answer, mean in (("later=same", 21), ("29", 29)):
        assert run(f"predict model.cda later.csv --adapt --target-prior {answer}")[0] == 0
        assert pd.read_csv("predictions.csv").predicted_mpg.mean() == pytest.approx(mean, abs=1.5)


def test_discover_with_knowledge_then_check_and_export(run, study):
    roles = "all.csv --label disease --domain hospital"
    status, output, _ = run(f"discover {roles} --forbid age--marker --tier age --tier blood_pressure --bootstrap 2")
    assert status == 0 and "age -> blood_pressure  # came back in 100%" in output and "as you forbade it" in output
    assert run("export graph.json -o graph.dagitty")[0] == 0
    assert "Add age → marker" in run("check graph.dagitty all.csv --domain hospital")[1].splitlines()[0]
    study.frame.drop(columns="hospital").assign(day=range(750)).to_csv("days.csv", index=False)
    output = run("discover days.csv --label disease --domain day --domain-kind continuous --local")[1]
    assert "Changing modules: fever, marker" in output and "heart_rate" not in output


@pytest.mark.slow
def test_a_file_for_each_domain_needs_no_domain_column(run, study):
    assert run("fit north.csv south.csv west.csv --label disease --model gdan --steps 200")[0] == 0
    assert run("predict model.cda west.csv")[0] == 0
    truth = study.frame.disease[study.frame.hospital == "west"].to_numpy()
    assert (pd.read_csv("predictions.csv").predicted_disease == truth).mean() > 0.85
    assert "lack the column 'fever'" in run("predict model.cda other.csv")[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("inspect empty.csv", "'empty.csv' is empty"),
        ("discover all.csv --require age", "is no edge"),
        ("export all.csv -o graph.dot", "no graph in a known format"),
        ("inspect absent.csv", "no file 'absent.csv'"),
        ("fit all.csv --label illness --domain hospital", "'illness' is missing"),
        ("fit one_class.csv --label disease --domain hospital --target west", "only one class"),
        ("fit no_labels.csv --label disease --domain hospital", "has no values"),
        ("discover no_labels.csv --label disease --domain hospital", "has no values"),
        ("fit north.csv other.csv --label disease", "other columns"),
        ("fit north.csv --label disease", "--domain"),
        ("fit all.csv --label disease --domain hospital --model magic", "'magic'"),
        ("fit all.csv --label disease --domain hospital -o nowhere/m.cda", "Cannot write"),
        ("fit all.csv --label disease --domain hospital --target-prior same", "Name one with --target"),
        ("fit all.csv --label disease --domain hospital --target west --target-prior north=same", "not a target"),
        ("fit all.csv --label disease --domain hospital --target west --target-prior 80%", "west=ill:30%"),
        ("fit all.csv --label disease --model cae --target-prior same", "CAE does not adapt"),
        ("predict m.cda west.csv --target-prior same", "add --adapt"),
        ("predict m.cda west.csv --adapt --source-only", "Leave out"),
        ("discover all.csv -o all.csv", "also an input"),
        ("predict all.csv west.csv", "not a causalda model"),
        ("sample m.cda --at 0.3", "--between"),
    ],
)
def test_bad_input_ends_in_one_line_and_status_2(run, line, cause):
    status, output, errors = run(line)
    assert (status, output, len(errors.splitlines())) == (2, "", 1) and cause in errors


def test_the_package_and_its_help_load_no_heavy_library():
    script = "import sys, causalda_core.cli; print({'torch', 'causallearn', 'pandas', 'streamlit'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.slow
def test_the_whole_path_on_images(run):
    Path("shapes.zip").write_bytes(two_domains(45))
    images, labels = shapes(12, 5, (32, 32), rotation=60)
    Path("new.zip").write_bytes(zipped({f"{index}.jpg": picture(image, "JPEG") for index, image in enumerate(images)}))
    assert "Read 90 images, 16×16 grey" in run("inspect shapes.zip")[1]
    status, output, _ = run("fit shapes.zip --target turned --steps 60 -o m.cda")
    assert status == 0 and "turned: Adapting helped" in output and "Same network" in output
    assert "Resized 12 images" in run("predict m.cda new.zip -o p.csv")[1]
    assert list(pd.read_csv("p.csv").predicted_label) == list(labels)
    assert run("sample m.cda --between upright turned -n 7")[0] == 0
    assert cda.read_images("samples.npz").images.shape == (7, 16, 16)
    assert run("sample m.cda -n 5 -o sheet.png")[0] == 0 and Image.open("sheet.png").size == (48, 32)
    upright, labels = shapes(9, 6)
    Path("old.zip").write_bytes(zipped({f"more/upright/{index}.png": picture(upright[index]) for index in range(9)}))
    assert run("predict m.cda old.zip -o p.csv")[0] == 0 and list(pd.read_csv("p.csv").predicted_label) == list(labels)
    for line, cause in {
        "discover shapes.zip": "no causal graph",
        "fit shapes.zip --model cgdan": "fit GDAN",
        "fit all.csv": "--label",
        "predict m.cda all.csv": "reads images",
        "sample m.cda -o s.csv": "s.npz",
    }.items():
        status, _, error = run(line)
        assert status == 2 and cause in error and error.count("\n") == 1


def test_cae_needs_no_domain_and_predicts_for_a_narrower_svmlight_file(run):
    Path("train.svm").write_text("".join(f"{row % 2} {1 + row % 2}:{1 + row % 5} 9:{row % 3}\n" for row in range(60)))
    Path("new.svm").write_text("0 2:3\n0 1:3\n")
    status, out, _ = run("fit train.svm --label label --model cae --steps 5")
    assert status == 0 and "blanket has" in out
    assert run("predict model.cda new.svm")[0] == 0
    assert pd.read_csv("predictions.csv").predicted_label.tolist() == [
        1,
        0,
    ]
    assert "generates no domains" in run("sample model.cda")[2]


def test_compare_writes_its_table_and_keeps_its_runs(run, home):
    line = "compare all.csv --label disease --domain hospital --method linear --method coral --seeds 1 --jobs 1"
    status, out, _ = run(f"{line} -o table.csv -o table.tex")
    assert status == 0 and "Friedman" in out and len(list((home / "trials").iterdir())) == 6
    west = pd.read_csv("table.csv").query("task == 'others → west'").set_index("method")["mean"]
    assert west["CORAL"] > west["Linear model"] + 5 and f"{west['CORAL']:.1f}" in Path("table.tex").read_text()
    assert "End the name in .csv" in run(f"{line} -o table.doc")[2]


def test_data_sent_to_a_stream_has_no_note_or_summary_in_it(run, study, gdan):
    gdan.save("m.cda")
    study.frame.assign(ward="a").to_csv("wards.csv", index=False)
    for line, parse, expected, remark in (
        ("predict m.cda west.csv", lambda path: len(pd.read_csv(path)), 250, "Wrote 250 predictions"),
        ("sample m.cda -n 7", lambda path: len(pd.read_csv(path)), 7, "Wrote 7 rows"),
        ("discover wards.csv --label disease", lambda path: cda.CausalGraph.load(path).label, "disease", "Note: Left"),
        ("fit wards.csv --label disease --model cae --steps 2", lambda path: cda.load(path).label_, "disease", "codes"),
    ):
        with Path("stream").open("wb") as stream:
            status, output, errors = run(f"{line} -o /dev/fd/{stream.fileno()}")
        assert (status, output) == (0, "") and remark in errors and parse("stream") == expected
    assert "Wrote 7 rows" in run("sample m.cda -n 7")[1]


def test_inspect_takes_reading_options_and_audits(run):
    Path("odd.txt").write_text("a:unit:y\n" + "".join(f"{row % 7 or 99}:mg:{row % 2}\n" for row in range(70)))
    status, out, _ = run("inspect odd.txt --read delimiter=: --read gaps=99 --label y")
    assert status == 0 and "1 to 6" in out and "--ignore 'unit'" in out and "14.3" in out
    assert "A reading option must be one of" in run("inspect odd.txt --read separator=:")[2]


def test_periods_without_a_label_are_fitted_translated_and_forecast(run):
    X, _, period = drifting(0.5 * np.arange(6), np.random.default_rng(0))
    frame = X.round(2).assign(id=[f"{n:05}" for n in range(len(X))], week=[f"week {n + 7}" for n in period])
    frame[::-1].to_csv("weeks.csv", index=False)
    status, output, errors = run("fit weeks.csv --domain week --ignore id --ordered --model gdan --steps 150")
    assert status == 0 and "but not predict" in output + errors
    assert run("translate model.cda weeks.csv --ahead 1")[0] == run("sample model.cda --ahead 1")[0] == 0
    moved = pd.read_csv("translated.csv", dtype={"id": str})
    assert moved.id.tolist() == frame.id[::-1].tolist() and list(moved) == list(frame)
    np.testing.assert_allclose(
        [*moved.groupby("week").sensor.mean(), pd.read_csv("samples.csv").sensor.mean()], 4, atol=0.3
    )
    status, _, errors = run("predict model.cda weeks.csv")
    assert status == 2 and "without a label" in errors


def test_discover_takes_the_time_and_export_flips_a_matrix(run):
    walks = np.random.default_rng(0).normal(size=(400, 4)).cumsum(axis=0)
    pd.DataFrame(walks, columns=list("abcd")).assign(day=range(400)).to_csv("walks.csv", index=False)
    assert "Name the time" in "".join(run("discover walks.csv --ignore day")[1:])
    assert run("discover walks.csv --time day")[0] == 0 and not cda.CausalGraph.load("graph.json").links()
    Path("matrix.csv").write_text("a,b\n0,0\n1,0\n")
    assert run("export matrix.csv --flip -o g.dot")[0] == 0
    assert cda.CausalGraph.load("g.dot").directed_edges == (("a", "b"),)
