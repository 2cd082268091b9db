"""What pyproject.toml cannot say.

The version stands in package.json alone, because npm can read it from nowhere else. The folder
`packages` is installed under the name `dotboard`, so setuptools cannot list its packages by itself.
"""

import json
from contextlib import suppress
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.editable_wheel import editable_wheel


class LinkedEditable(editable_wheel):
    """Puts a link named `dotboard` on the path, since mypy cannot follow an import hook."""

    def finalize_options(self):
        link = Path(".editable/dotboard")
        with suppress(OSError):  # Windows may forbid links, and setuptools then uses its hook.
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(Path("../packages"), target_is_directory=True)
            self.distribution.package_dir = {"": str(link.parent)}
        super().finalize_options()


setup(
    version=json.loads(Path(__file__).with_name("package.json").read_bytes())["version"],
    package_dir={"dotboard": "packages"},
    packages=["dotboard", *(f"dotboard.{name}" for name in find_packages("packages"))],
    cmdclass={"editable_wheel": LinkedEditable},
)
