"""What pyproject.toml cannot say.

The version stands in package.json alone, because npm can read it from nowhere else. The folder
`packages` is installed under the name `dotboard`, so setuptools cannot list its packages by itself.
"""

import json
from pathlib import Path

from setuptools import find_packages, setup

setup(
    version=json.loads(Path(__file__).with_name("package.json").read_bytes())["version"],
    package_dir={"dotboard": "packages"},
    packages=["dotboard", *(f"dotboard.{name}" for name in find_packages("packages"))],
)
