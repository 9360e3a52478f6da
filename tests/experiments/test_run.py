import csv
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from vjax import experiments, problems, simulate
from vjax.experiments import _folder

NAME = '=1+1 <script>alert("é")</script> $x^$'
CONFIG = f"""
title = "<i>Title</i>"
n = [20, 50]
trials = 5e2
bounds = ["vc_1979", "hypergeometric"]

[[problems]]
kind = "rays"
name = '{NAME}'

[[problems]]
kind = "thresholds"
noise = 0.1
n = 30
bounds = "devroye"
"""


def config_from(text, folder, encoding="utf-8", newline="\n"):
    path = folder / "config.toml"
    path.write_text(text, encoding=encoding, newline=newline)
    return experiments.read_config(path)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    config, out = config_from(CONFIG, root), root / "new" / "out"
    return config, out, experiments.run(config, out)


def test_the_folder_holds_the_study_its_figures_and_its_record(finished):
    _, out, _ = finished
    summary = pd.read_csv(out / "summary.csv")
    expected = simulate.tightness(problems.Thresholds(0.1), "devroye", n=30, trials=500).to_frame()
    assert list(summary["n"]) == [20, 20, 50, 50, 30]
    pd.testing.assert_frame_equal(summary[4:].reset_index()[expected.columns], expected)
    assert (out / "figures/problem-2.pdf").read_bytes().startswith(b"%PDF")
    assert (out / "figures/ratios.png").read_bytes().startswith(b"\x89PNG")
    record = json.loads((out / "run.json").read_text())
    assert (record["format_version"], record["config"]["trials"]) == (1, 500)


def test_the_report_needs_no_other_file(finished):
    page = (finished[1] / "report.html").read_text(encoding="utf-8")
    links = re.findall(r'(?:src|href)="(.{11})', page)
    assert links == ["data:image/"] * 3
    assert f"{finished[2].summary['value'][0]:.4g}" in page


def test_users_text_stays_text(finished):
    page = (finished[1] / "report.html").read_text(encoding="utf-8")
    assert not re.search("<script|<i>", page)
    assert "&lt;script&gt;alert(&#34;é&#34;)" in page
    with (finished[1] / "summary.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["problem"] == "'" + NAME


def test_the_same_run_is_left_alone_and_another_is_refused(finished):
    config, out, outcome = finished
    before = contents(out)
    again = experiments.run(config, out)
    assert (outcome.is_new, again.is_new) == (True, False)
    pd.testing.assert_frame_equal(again.summary, outcome.summary)
    with pytest.raises(ValueError, match="holds other files or results"):
        experiments.run(config.model_copy(update={"seed": 1}), out)
    assert contents(out) == before


def test_a_write_that_meets_a_file_takes_back_its_own_and_spares_that_one(tmp_path):
    (tmp_path / "theirs").write_bytes(b"precious")
    with pytest.raises(FileExistsError):
        _folder.write(tmp_path, {"ours": b"", "figures/ours": b"", "theirs": b""})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"precious"]


def test_a_config_saved_on_windows_is_the_same_config(finished, tmp_path):
    assert config_from(CONFIG, tmp_path, "utf-8-sig", "\r\n") == finished[0]
    for encoding in "utf-16", "cp1252":
        with pytest.raises(ValueError, match="save it again as UTF-8"):
            config_from(CONFIG, tmp_path, encoding)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[2].glob("configs/*.toml")), ids=lambda p: p.stem
)
def test_every_example_is_valid_and_installed(path):
    config = experiments.read_config(path)
    config.plan()  # raises for any mistake
    assert experiments.read_example(path.stem) == config


def test_a_folder_of_the_first_format_is_recognised(tmp_path):
    recorded = {
        "experiment": "tightness",
        "title": "How tight is the bound?",
        "n": [20.0],
        "trials": 10000.0,
        "eta": [0.05],
        "seed": 0,
        "significance": 0.001,
        "problems": [{"kind": "thresholds", "bounds": ["devroye"], "noise": 0.1}],
    }
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 1, "config": recorded}))
    (tmp_path / "summary.csv").write_text("problem,n\nkept,20\n")
    (tmp_path / "report.html").touch()
    text = 'n = 20\n[[problems]]\nkind = "thresholds"\nnoise = 0.1\nbounds = "devroye"'
    outcome = experiments.run(config_from(text, tmp_path), tmp_path)
    assert (outcome.is_new, list(outcome.summary["problem"])) == (False, ["kept"])
