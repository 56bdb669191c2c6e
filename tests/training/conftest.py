import os
import shutil
from pathlib import Path

import pytest

# Test workers share their cores, and these networks are too small to gain from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def helpdesk(tmp_path):
    return shutil.copytree(Path(__file__).parents[2] / "examples" / "helpdesk", tmp_path / "helpdesk")
