import json
import os
import subprocess
import sysconfig
from pathlib import Path

import jax
import pytest

import vjax
from vjax.cli import main

VALID = 'n = 20\ntrials = 300\nbounds = ["dkw"]\n[[problems]]\nkind = "rays"\n'


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(jax.config, "update", lambda *_: None)  # the disk cache stays off


def assert_one_line(status, capsys, *words):
    out, err = capsys.readouterr()
    assert (status, out, err.count("\n")) == (2, "", 1), err
    assert all(word in err for word in words), err


def test_the_installed_command_runs_and_caches_its_programs(tmp_path):
    def run(*arguments):
        command = [Path(sysconfig.get_path("scripts")) / "vjax", *arguments]
        environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        return done.returncode, done.stdout, done.stderr

    assert run("--version") == (0, f"vjax {vjax.__version__}\n", "")
    assert run("run")[0] == 2
    arguments = "bound", "--errors", "100", "--n", "1000", "--vc-dimension", "10"
    first, cached = run(*arguments), set((tmp_path / "cache").iterdir())
    assert first[1].splitlines()[3].split()[:2] == ["hypergeometric", "0.26675"]
    assert run(*arguments) == first
    assert set((tmp_path / "cache").iterdir()) == cached != set()


def test_bound_lists_what_applies_tightest_first(capsys):
    def limits(command):
        assert main([*command.split(), "--json"]) == 0
        return {row["bound"]: row["upper"] for row in json.loads(capsys.readouterr().out)["bounds"]}

    held_out = limits("bound --errors 100 --n 1e3 --rules 1")
    assert next(iter(held_out.items())) == ("binomial", pytest.approx(0.1169915321))
    assert list(held_out.values()) == sorted(held_out.values())
    assert "blumer" not in held_out
    perfect = limits("bound --errors 0 --n 1000 --vc-dimension 10")
    assert perfect["blumer"] == pytest.approx(0.1863269166)
    assert "binomial" not in perfect


def test_run_prints_a_table_and_writes_a_report(capsys):
    Path("c.toml").write_text(VALID + 'name = "[red]mine"')
    assert main(["run", "c.toml", "--out", "out"]) == 0
    printed = capsys.readouterr().out
    assert "[red]mine, n = 20" in printed
    assert f"{vjax.bounds.dkw.deviation(n=20):.4g}" in printed
    assert Path("out/report.html").exists()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("bound --errors 11 --n 10 --rules 1", ["--errors", "0 to 10", "11"]),
        ("bound --errors 1 --n 10", ["--vc-dimension or --rules"]),
        ("bound --errors 1 --n ten --rules 1", ["--n", "valid number"]),
        ("bound --errors 1 --n 10 --rules 1 --eta 95", ["--eta", "between 0 and 1"]),
        ("bound --errors 1 --n 10 --vc-dimenson 3", ["--vc-dimenson", "--vc-dimension"]),
        ("bond", ["bond", "bound"]),
        ("run absent.toml --out out", ["absent.toml", "No such file"]),
        ("run . --out out", ["directory"]),
        ("run --out out", ["config file or --example"]),
        ("run --example tighness --out out", ["did you mean 'tightness'"]),
    ],
)
def test_a_bad_command_gets_one_line(command, words, capsys):
    assert_one_line(main(command.split()), capsys, *words)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("trials", "trails", ["'trails'", "did you mean 'trials'"]),
        ("n = 20", "N = 20", ["'N'", "did you mean 'n'"]),
        ("n = 20", "", ["'n' is missing"]),
        ("n = 20", "n = [20, 0]", ["n must be", "got 0"]),
        ("n = 20", "n = []", ["n should have at least 1 item"]),
        ("n = 20", "n = 1e10", ["problem 1", "n for Rays"]),
        ("n = 20", "n = 20\neta = 5", ["eta must be", "got 5"]),
        ("n = 20", "n = 20\nseed = -1", ["seed", "-1"]),
        ("n = 20", 'n = 20\nexperiment = "tigthness"', ["did you mean 'tightness'"]),
        ("300", '"many"', ["trials", "'many'"]),
        ("300", "true", ["trials", "True"]),
        ("300", "10,000", ["not valid TOML", "line 2"]),
        ("300", "1e12", ["trials = 1,000,000,000,000", "GB"]),
        ('"dkw"', '"devroy"', ["did you mean 'devroye'"]),
        ('"dkw"', '"binomial"', ["problem 1", "needs a finite class"]),
        ("[[problems]]", "[[problem]]", ["did you mean 'problems'"]),
        ('[[problems]]\nkind = "rays"', 'problems = ["rays"]', ["must be a table"]),
        ("kind", "knd", ["problem 1", "'kind'", "'knd'"]),
        ('"rays"', '"Ray"', ["did you mean 'rays'"]),
        ('"rays"', '"stumps"', ["'dimension' is missing"]),
        ('"rays"', '"thresholds"\nnoize = 0.1', ["did you mean 'noise'"]),
        ('"rays"', '"thresholds"\nnoise = "10%"', ["noise must be a real number"]),
        ('"rays"', '"intervals"\nk = true', ["k must be a number"]),
        ('"rays"', '"atoms"\nh = "ten"', ["h must be a real number"]),
        ('"rays"', '"rays"\neta = 0.1', ["move 'eta' above"]),
        ('"rays"', '"rays"\n[[problems]]\nkind = "rays"', ["problem 2", "listed twice"]),
    ],
)
def test_a_bad_config_gets_one_line_and_no_folder(old, new, words, capsys):
    Path("c.toml").write_text(VALID.replace(old, new))
    assert_one_line(main(["run", "c.toml", "--out", "out"]), capsys, *words)
    assert not Path("out").exists()


@pytest.mark.parametrize("out", [".", "c.toml"])
def test_other_files_are_never_touched(out, capsys):
    Path("c.toml").write_text(VALID)
    assert_one_line(main(["run", "c.toml", "--out", out]), capsys, "give --out")
    assert [path.read_text() for path in Path().iterdir()] == [VALID]
