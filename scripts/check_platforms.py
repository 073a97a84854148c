"""Check that pip needs no compiler on any supported platform: `python scripts/check_platforms.py`.

pip takes the newest release of each dependency, even if that must be built from source. So for each platform,
this resolves the dependencies once as pip would and once from wheels alone. The two must agree.
"""

import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parent.parent / "pyproject.toml"
PLATFORMS = {
    "Linux on x86-64": "x86_64-manylinux_2_28",
    "Linux on ARM": "aarch64-manylinux_2_28",
    "Windows on x86-64": "x86_64-pc-windows-msvc",
    "macOS on Apple silicon": "aarch64-apple-darwin",
}
MACOS = "14.0"


def resolve(target: str, *options: str) -> set[str]:
    command = [sys.executable, "-m", "uv", "pip", "compile", str(PROJECT), "--python-platform", target]
    command += ["--quiet", "--no-header", "--no-annotate", "--system-certs", *options]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": MACOS}
    return set(subprocess.check_output(command, text=True, env=environment).split())


if __name__ == "__main__":
    failed = False
    for platform, target in PLATFORMS.items():
        from_source = resolve(target) - resolve(target, "--only-binary", ":all:")
        print(f"{platform}:", f"no wheel for {sorted(from_source)}" if from_source else "ok")
        failed |= bool(from_source)
    sys.exit(failed)
