"""Counts the files of published packages that masking alters. They hold no live secrets.

Usage: PYTHONPATH=scripts python3 benchmarks/masking.py FOLDER [--lines]
The packages are fetched into FOLDER once, with pip and npm. None of their code is run.
"""

from __future__ import annotations

import subprocess
import sys
import tarfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from rebuttal.privacy.masking import mask

# The rules were shaped on the first set. The second was only ever measured.
SETS = {
    "tuning": """
        django==5.1.4 requests==2.32.3 paramiko==3.5.0 oauthlib==3.2.2 redis==5.2.1 pygments==2.18.0
        mysql2@3.11.5 pg@8.13.1 jsonwebtoken@9.0.2 axios@1.7.9 ssh2@1.16.0 next-auth@4.24.11
        react-native-keychain@9.2.2 expo-secure-store@14.0.0 @react-native-firebase/auth@21.6.1
    """,
    "fresh": """
        sqlalchemy==2.0.36 celery==5.4.0 authlib==1.4.0 werkzeug==3.1.3 google-auth==2.37.0
        mongodb@6.12.0 tedious@18.6.1 nodemailer@6.9.16 openid-client@5.7.1 sequelize@6.37.5
        react-native-app-auth@8.0.0 react-native-auth0@4.0.0 cordova-plugin-advanced-http@3.3.1
        argon2@0.41.1
    """,
}
SOURCE = ".py .js .mjs .cjs .jsx .ts .tsx .java .kt .swift .m .mm .c .cc .cpp .h .rb .go .rs"
PIP = "-m pip download --quiet --no-deps --only-binary :all: --platform any --python-version 3.12"


def fetch(package: str, folder: Path) -> Path:
    folder = folder / package.replace("/", "-")
    if not any(folder.glob("*")):
        folder.mkdir(parents=True, exist_ok=True)
        npm = ["npm", "pack", "--silent", "--ignore-scripts"]
        command = [sys.executable, *PIP.split()] if "==" in package else npm
        subprocess.run([*command, package], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return next(folder.iterdir())


def members(archive: Path) -> Iterator[tuple[str, bytes]]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            yield from ((name, wheel.read(name)) for name in wheel.namelist())
    else:
        with tarfile.open(archive) as tar:
            yield from ((item.name, file.read()) for item in tar if (file := tar.extractfile(item)))


def sources(packages: str, folder: Path) -> Iterator[tuple[str, str]]:
    for package in packages.split():
        for name, data in members(fetch(package, folder)):
            if Path(name).suffix in SOURCE.split() and data.strip() and ".min." not in name:
                yield f"{package}/{name}", data.decode(errors="replace")


def main() -> None:
    for title, packages in SETS.items():
        files = dict(sources(packages, Path(sys.argv[1])))
        size = sum(map(len, files.values())) / 1e6
        for is_named in (True, False):
            start = time.process_time()
            masked = {name: mask(text, name if is_named else "") for name, text in files.items()}
            seconds = time.process_time() - start
            altered = [name for name in files if masked[name] != files[name]]
            print(
                f"{title}, {'with' if is_named else 'without'} names: {len(altered)} of "
                f"{len(files):,} files altered; {size:.0f} MB in {seconds:.1f} s"
            )
            for name in altered if "--lines" in sys.argv else []:
                pairs = zip(files[name].split("\n"), masked[name].split("\n"))
                print(
                    *(f"  {name}: {new.strip()[:160]}" for old, new in pairs if old != new),
                    sep="\n",
                )


if __name__ == "__main__":
    main()
