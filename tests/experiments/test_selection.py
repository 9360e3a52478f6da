import csv
import re
from pathlib import Path

import pandas as pd
import pytest

from vjax import experiments, problems, simulate

NAME = '=1+1 <script>alert("é")</script> $x^$'
CONFIG = f"""
experiment = "selection"
n = 5
trials = 40
criteria = ["aic", "srm"]

[[problems]]
kind = "gaussian_linear"
name = '{NAME}'
terms = 3
noise = [0.5, 2]
"""


def config_from(text, folder):
    (folder / "config.toml").write_text(text, encoding="utf-8")
    return experiments.read_config(folder / "config.toml")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    root = tmp_path_factory.mktemp("selection")
    config = config_from(CONFIG, root)
    return config, root / "out", experiments.run(config, root / "out")


def test_the_folder_holds_the_comparison(finished):
    _, out, _ = finished
    summary = pd.read_csv(out / "summary.csv")[2:].reset_index(drop=True)
    problem = {f"'{NAME}, noise=2": problems.GaussianLinear(3, 2)}
    study = simulate.compare_criteria(problem, ["aic", "srm"], n=5, trials=40)
    pd.testing.assert_frame_equal(summary, study.to_frame())
    assert (out / "figures/criteria.pdf").read_bytes().startswith(b"%PDF")
    assert (out / "figures/settings.png").read_bytes().startswith(b"\x89PNG")


def test_the_report_stands_alone_and_users_text_stays_text(finished):
    page = (finished[1] / "report.html").read_text(encoding="utf-8")
    assert re.findall(r'(?:src|href)="(.{11})', page) == ["data:image/"] * 2
    assert "srm had no finite score in 100.0% of the samples" in page  # it needs six examples
    assert "<script" not in page
    assert "&lt;script&gt;alert(&#34;é&#34;)" in page
    with (finished[1] / "summary.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["problem"] == f"'{NAME}, noise=0.5"


def test_the_same_run_is_shown_again_and_another_is_refused(finished):
    config, out, outcome = finished
    again = experiments.run(config, out)
    assert (outcome.is_new, again.is_new) == (True, False)
    pd.testing.assert_frame_equal(again.summary, outcome.summary)
    ((title, rows),) = config.tables(again.summary)
    assert "2 settings, 40 trials" in title
    assert rows[["criterion", "% none"]].to_numpy().tolist() == [["aic", 0], ["srm", 100]]
    with pytest.raises(ValueError, match="holds other files or results"):
        experiments.run(config.model_copy(update={"criteria": ["aic"]}), out)


CURVE = '"curve"\ntarget = "sin2"'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('experiment = "selection"', "", 'begin the file with experiment = "selection"'),
        ('"selection"', '"Selection"', "did you mean 'selection'"),
        ('"selection"', "[1]", "unknown experiment"),
        ('"gaussian_linear"', '"rays"', "'rays' is not for a selection experiment"),
        ("n = 5", "n = 5\neta = 0.1", "'eta' is not for a selection experiment"),
        ("criteria", "criterion", "did you mean 'criteria'"),
        ('"aic"', '"AIC"', "did you mean 'aic'"),
        ('"aic"', '"srm"', "lists 'srm' twice"),
        ('"aic"', '"guaranteed"', "from Python only"),
        ("n = 5", "", "problem 1: the key 'n' is missing"),
        ("n = 5", "n = 1", "^n must be a whole number from 2"),
        ("n = 5", "n = 1e12", "^n must be a whole number from 2"),
        ("terms = 3", "terms = 3\nn = 2.5", "problem 1: n must be"),
        ("terms = 3", "terms = 1000\nn = 1e8", "GB.*lower n or terms"),
        ("terms = 3", "terms = 1e9", "terms must be a whole number from 1 to 1000"),
        ("terms = 3", f"terms = {list(range(1, 1000))}", "1,998 settings"),
        ("terms = 3", "", "'terms' is missing"),
        ("terms = 3", "terms = 3\ntrials = 5", "move 'trials' above"),
        ("40", "1e12", "trials must be"),
        ("[0.5, 2]", "[]", "noise is an empty list"),
        ("[0.5, 2]", "[2, 2.0]", "noise lists 2 twice"),
        ("[0.5, 2]", "[0.5, -2]", "noise must be a standard deviation"),
        ("[0.5, 2]", '"0,5"', "noise must be a real number"),
        ("[0.5, 2]", "[[1, 2]]", "noise must be one number"),
        ("noise", "sigma", "unknown key 'sigma'"),
        ('"gaussian_linear"', '"curve"', "'target' is missing"),
        ('"gaussian_linear"', '"curve"\ntarget = "sin(x)"', "unknown target"),
        ('"gaussian_linear"', '"curve"\ntarget = true', "target must be text"),
        ('"gaussian_linear"', CURVE + '\nbasis = "Legendre"', "did you mean 'legendre'"),
        ('"gaussian_linear"', CURVE + "\ninterval = 1", "must be a pair"),
    ],
)
def test_a_bad_config_gets_one_line_and_no_folder(old, new, message, tmp_path):
    with pytest.raises((ValueError, MemoryError), match=message) as caught:
        experiments.run(config_from(CONFIG.replace(old, new, 1), tmp_path), tmp_path / "out")
    assert "\n" not in str(caught.value)
    assert not Path(tmp_path / "out").exists()
