import os
import subprocess
import sys
import zipfile

from spamd.features.starter import BUILT_IN
from tests.rigs.daemon import Daemon
from tests.rigs.letters import pitch
from tests.rigs.outside import PROJECT


def test_the_wheel_serves_and_prints_its_guide_outside_the_checkout(tmp_path, monkeypatch):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-twheel", f"-d{tmp_path}"], cwd=PROJECT, check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    assert (tmp_path / "installed/spamd/features/starter.npz").read_bytes() == BUILT_IN.read_bytes()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"), prepend=os.pathsep)
    where = subprocess.check_output([sys.executable, "-c", "import spamd; print(spamd.__file__)"], text=True)
    assert where.startswith(str(tmp_path))
    with Daemon(tmp_path / "site") as daemon:
        assert b"X-Spam-Flag: YES" in daemon.deliver(pitch()), "by the starter in the wheel"
        assert daemon.report(pitch())[0] == 250
    daemon.config.unlink()
    assert b"content_filter" in daemon.run("init", "--domain", "example.com").stdout
