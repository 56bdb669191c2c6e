import os

import pytest

# Test workers share their cores, and these networks are too small to gain from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
pytest.importorskip("torch", reason="the 'local' extra is not installed")
