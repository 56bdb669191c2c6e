import shutil
from pathlib import Path

import pytest

from toolgap.suites import read_suite

FIXTURE = Path(__file__).parent.parent / "fixtures" / "formats" / "suite-v1"


class Shop:
    """A copy of the fixture suite that a test may edit."""

    def __init__(self, folder):
        self.folder = shutil.copytree(FIXTURE, folder)

    def edit(self, file, old, new):
        path = self.folder / file
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), encoding="utf-8")
        return self

    def load(self):
        return read_suite(self.folder)

    def toolbox(self):
        suite = self.load()
        return suite.toolbox(suite.scenarios["old_friend"])


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop")
