"""What the packages offer."""

from types import ModuleType

import pytest

from dotboard import crdt, schema


@pytest.mark.parametrize("package", [crdt, crdt.ops, schema], ids=["crdt", "ops", "schema"])
def test_a_star_import_gives_every_public_name(package):
    names = {name for name, value in vars(package).items() if not isinstance(value, ModuleType)}
    names -= {"TypeAlias"}  # `ops` imports this for its own use

    assert set(package.__all__) - {"ops"} == {name for name in names if not name.startswith("_")}
