import signal
import sys

import pytest
from hypothesis import HealthCheck, settings

from support.scripted_world import ScriptedWorld
from support.world import IS_FAST_RUN, World

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25 if IS_FAST_RUN else 150,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell starts a background job with Ctrl-C ignored, and what we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def world(request):
    """A scripted world, or one with the real CLIs if the test is marked `real_cli`."""
    if sys.platform != "linux":
        pytest.skip("A world needs Linux.")
    kind = World if request.node.get_closest_marker("real_cli") else ScriptedWorld
    with kind() as made:
        yield made


@pytest.fixture
def repo(world):
    """A world whose project is a repository with a planted bug."""
    world.plant_bug()
    return world


@pytest.fixture(params=["claude", "codex"])
def vendor(request):
    return request.param
