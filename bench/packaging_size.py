"""The size of the portable tarball."""

import subprocess
import tempfile
from pathlib import Path

from figures import Figure
from turns import Setup


def tarball(setup: Setup) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        words = ["cpack", "-G", "TGZ", "--config", setup.path("CPackConfig.cmake"), "-B", folder]
        subprocess.run(words, check=True, capture_output=True)
        [path] = Path(folder).glob("*.tar.gz")
        return [
            Figure("Portable tarball, MB", path.stat().st_size / 1e6, at_most=20, detail=path.name)
        ]
