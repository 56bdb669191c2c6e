import os

import pytest

os.environ.setdefault("OMP_NUM_THREADS", "1")
pytest.importorskip("torch", reason="the 'probe' extra is not installed")
pytest.importorskip("sklearn", reason="the 'probe' extra is not installed")
