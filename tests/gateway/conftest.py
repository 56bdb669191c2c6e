import pytest

from tests.gateway.rig import FORMATS, running


@pytest.fixture
async def rig(tmp_path):
    async with running(log=tmp_path) as rig:
        yield rig


@pytest.fixture
async def observing(tmp_path):
    async with running("observe", log=tmp_path) as rig:
        yield rig


@pytest.fixture(params=FORMATS)
def api(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def stream(request):
    return request.param
