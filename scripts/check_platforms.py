"""Check that pip needs no compiler on any supported platform: `python scripts/check_platforms.py`.

pip takes the newest release of each dependency, even if that must be built from source. So for each platform,
this resolves the dependencies once as pip would and once from wheels alone. The two must agree.
"""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
PYTHONS = ("3.11", "3.13")
# Each has uv's name for it, its sys_platform, platform_machine and platform_release, and any macOS version.
PLATFORMS = {
    "Linux on x86-64": ("x86_64-manylinux_2_28", "linux", "x86_64", "6.8.0-45-generic", ""),
    "Linux on ARM": ("aarch64-manylinux_2_28", "linux", "aarch64", "6.8.0-45-generic", ""),
    "Windows on x86-64": ("x86_64-pc-windows-msvc", "win32", "AMD64", "11", ""),
    "macOS 13 on Intel": ("x86_64-apple-darwin", "darwin", "x86_64", "22.6.0", "13.0"),
    "macOS 14 on Intel": ("x86_64-apple-darwin", "darwin", "x86_64", "23.6.0", "14.0"),
    "macOS 13 on Apple silicon": ("aarch64-apple-darwin", "darwin", "arm64", "22.6.0", "13.0"),
    "macOS 14 on Apple silicon": ("aarch64-apple-darwin", "darwin", "arm64", "23.6.0", "14.0"),
}


def requirements(platform: str) -> list[str]:
    """The dependencies that apply there. The markers are read here, as uv has no `platform_release`."""
    markers = dict(
        zip(("sys_platform", "platform_machine", "platform_release"), PLATFORMS[platform][1:4], strict=True)
    )
    listed = map(Requirement, PROJECT["dependencies"])
    return [
        f"{each.name}{each.specifier}" for each in listed if not each.marker or each.marker.evaluate(markers)
    ]


def resolve(platform: str, python: str, *options: str) -> set[str]:
    target, *_, macos = PLATFORMS[platform]
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--quiet", "--no-header", "--no-annotate"]
    command += ["--system-certs", "--python-platform", target, "--python-version", python, *options]
    environment = os.environ | ({"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {})
    wanted = "\n".join(requirements(platform))
    return set(subprocess.check_output(command, input=wanted, text=True, env=environment).split())


if __name__ == "__main__":
    failed = False
    for platform in PLATFORMS:
        for python in PYTHONS:
            from_source = resolve(platform, python) - resolve(platform, python, "--only-binary", ":all:")
            print(
                f"{platform}, Python {python}:",
                f"no wheel for {sorted(from_source)}" if from_source else "ok",
            )
            failed |= bool(from_source)
    sys.exit(failed)
