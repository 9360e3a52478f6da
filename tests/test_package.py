import subprocess
import sys

SCRIPT = """
import sys, jax
before = dict(jax.config.values)
import vjax
heavy = {"pandas", "matplotlib", "optax", "typer", "rich", "tqdm", "pydantic", "jinja2"}
assert not heavy & set(sys.modules)
vjax.bounds.binomial(0.1, n=100)
vjax.simulate.deviations(vjax.problems.Atoms(3), n=5, trials=10)
changed = {name for name, value in before.items() if jax.config.values[name] != value}
assert not changed, changed
"""


def test_import_is_light_and_use_changes_no_setting():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
