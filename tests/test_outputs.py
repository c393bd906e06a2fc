import json
import os
import stat
import sys

import pytest

from causalda_core import CausalGraph, InputError, files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and permissions")
GRAPH = CausalGraph.from_text("a -> b")


@pytest.mark.parametrize("exists", [True, False])
def test_an_output_follows_a_link(tmp_path, exists):
    (tmp_path / "store").mkdir()
    real, link = tmp_path / "store" / "real.json", tmp_path / "link.json"
    link.symlink_to("store/real.json")
    if exists:
        real.write_text("old")
    files.require_writable(link, [])
    GRAPH.save(link)
    assert link.is_symlink() and CausalGraph.load(real).directed_edges == (("a", "b"),)
    assert [path.name for path in real.parent.iterdir()] == ["real.json"]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_an_output_keeps_its_permissions_and_is_replaced_in_one_step(tmp_path, mode):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    path.chmod(mode)
    with path.open("rb") as earlier_reader:
        files.write_bytes(path, b"new")
        assert (earlier_reader.read(), path.read_bytes()) == (b"old", b"new")
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_pipe_is_written_into_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        files.require_writable(pipe, [])
        files.write_bytes(pipe, b"rows")
        assert reader.read() == b"rows" and pipe.is_fifo()


def test_standard_output_goes_on_where_it_was(capfd):
    os.write(1, b"before ")
    files.write_bytes("/dev/stdout", b"rows")
    os.write(1, b" after")
    assert capfd.readouterr().out == "before rows after"


@pytest.mark.parametrize(
    ("target", "message"),
    [("input.csv", "also an input"), ("absent/out", "folder"), ("link", "folder"), (".", "folder")],
)
def test_a_link_is_checked_by_where_it_leads(tmp_path, target, message):
    (tmp_path / "input.csv").touch()
    (tmp_path / "link").symlink_to(target)
    with pytest.raises(InputError, match=message):
        files.require_writable(tmp_path / "link", [tmp_path / "input.csv"])


def test_a_saved_graph_is_json_unless_its_name_says_otherwise(tmp_path):
    for name in ("g.json", "g", "g.graph", "g.txt"):
        GRAPH.save(tmp_path / name)
        assert json.loads((tmp_path / name).read_text())["format"] == "causalda-graph"
    GRAPH.save(tmp_path / "g.dot")
    assert (tmp_path / "g.dot").read_text() == GRAPH.to_text("dot")
