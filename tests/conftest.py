import gc
import os
import uuid
from urllib.parse import urlsplit

import pytest
from hypothesis import HealthCheck, settings

POSTGRES = os.environ.get("DOTBOARD_TEST_POSTGRES")
PGBOUNCER = os.environ.get("DOTBOARD_TEST_PGBOUNCER")

_common = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("seeded", derandomize=True, **_common)
settings.register_profile("soak", derandomize=False, max_examples=5_000, **_common)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))

# Without stored bytecode, each process that a test starts would compile dotboard again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_collection_finish():
    """Keep the garbage collector from searching every module and test again and again."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def postgres_url():
    """A new, empty database on the server that DOTBOARD_TEST_POSTGRES names."""
    if not POSTGRES:
        pytest.skip("no PostgreSQL: set DOTBOARD_TEST_POSTGRES to a server's URL")
    import psycopg

    name = f"dotboard_test_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    yield urlsplit(POSTGRES)._replace(path=f"/{name}").geturl()
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def pgbouncer_url(postgres_url):
    """The same database, through the PgBouncer that DOTBOARD_TEST_PGBOUNCER names."""
    if not PGBOUNCER:
        pytest.skip("no PgBouncer: set DOTBOARD_TEST_PGBOUNCER to the URL of one")
    return urlsplit(PGBOUNCER)._replace(path=urlsplit(postgres_url).path).geturl()


def pytest_sessionfinish(session):
    """With DOTBOARD_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("DOTBOARD_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nDOTBOARD_NO_SKIPS is set, and tests were skipped", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
