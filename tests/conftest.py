import signal

import pytest
from hypothesis import HealthCheck, settings

from support.world import World

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and what we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    for item in items:
        if "world" in item.fixturenames:
            item.add_marker("real_cli")


@pytest.fixture
def world():
    with World() as made:
        yield made


@pytest.fixture
def repo(world):
    """A world whose project is a repository with a planted bug."""
    world.plant_bug()
    return world


@pytest.fixture(params=["claude", "codex"])
def vendor(request):
    return request.param
