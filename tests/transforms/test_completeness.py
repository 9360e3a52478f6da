import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest

import vjax

# These drive JAX from the host. Any other package must be traceable, new ones included.
ON_THE_HOST = {"cli", "estimators", "experiments", "plot", "simulate"}
PACKAGES = [
    module.name
    for module in pkgutil.iter_modules(vjax.__path__)
    if not module.name.startswith("_") and module.name not in ON_THE_HOST
]


@pytest.mark.parametrize("package", PACKAGES)
def test_every_public_name_has_a_case(package):
    module = importlib.import_module(f"vjax.{package}")
    missing = {
        f"{package}.{name}"
        for name in module.__all__
        if not inspect.isabstract(getattr(module, name))
    }
    for file in Path(__file__).parent.glob(f"test_{package}*.py"):
        listed = importlib.import_module(f"tests.transforms.{file.stem}")
        for names in ("CASES", "CHECKED_TOGETHER", "NOT_FUNCTIONS_OF_NUMBERS"):
            missing -= set(getattr(listed, names, ()))
    assert not missing, f"add cases to tests/transforms/test_{package}.py"
