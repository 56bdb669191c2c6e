"""Ray looks for cloud metadata hosts, so the tests in `sealed.py` run in a network with no route out.

They also get processes of their own, which the kernel ends together with the first.
"""

import compileall
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import toolgap

SEALED = [
    *("unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
]


def test_on_a_real_cluster(tmp_path):
    if importlib.util.find_spec("ray") is None:
        pytest.skip("the 'ray' extra is not installed")
    if not shutil.which("unshare") or subprocess.run([*SEALED, "true"], capture_output=True).returncode:
        pytest.skip("no network namespace can be made here: that takes Linux, `unshare` and `ip`")
    # Nodes compare their code, so they get a copy that no editor changes meanwhile.
    code = shutil.copytree(Path(toolgap.__file__).parent, tmp_path / "code" / "toolgap")
    compileall.compile_dir(code, quiet=1)
    options = ["-xv", "-p", "no:cacheprovider", f"--basetemp={tmp_path / 'tests'}"]
    done = subprocess.run(
        [*SEALED, sys.executable, "-m", "pytest", *options, Path(__file__).with_name("sealed.py")],
        env={**os.environ, "PYTHONPATH": str(code.parent)},
    )
    assert done.returncode == 0, "see the captured output"
