"""The version stands in package.json alone, because npm can read it from nowhere else."""

import json
from pathlib import Path

from setuptools import setup

setup(version=json.loads(Path(__file__).with_name("package.json").read_bytes())["version"])
