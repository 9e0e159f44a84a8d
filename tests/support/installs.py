"""Projects with their own code installed, as real installers leave them."""

import subprocess

from support.world import tools_folder

BACKENDS = {"setuptools": "setuptools.build_meta", "hatchling": "hatchling.build"}
LOAD = "python3 -I -c 'import shop; print(shop.VERSION)'"


def python_project(world, installer, backend, folder, venv=".venv", editable=True):
    """Installing needs the registry, so it alone runs with the test's own environment."""
    world.git("init", "-qb", "main")
    world.write(".gitignore", "*.egg-info\n__pycache__\nbuild\n")  # the venv is left to itself
    world.write(
        "pyproject.toml",
        f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{BACKENDS[backend]}"\n'
        '[project]\nname = "shop"\nversion = "1"\nscripts = {shop = "shop:main"}\n',
    )
    code = 'VERSION = "base"\ndef main():\n    print(VERSION)\n'
    world.write(f"{folder}/__init__.py", code)
    world.commit()
    world.write(f"{folder}/__init__.py", code.replace("base", "change"))
    python, uv = (tools_folder() / f"venv/bin/{name}" for name in ("python", "uv"))
    steps = {
        "pip": [[python, "-m", "venv", venv], [f"{venv}/bin/pip", "install", "-q"]],
        "uv": [[uv, "venv", "-qp", python, venv], [uv, "pip", "install", "-qp", venv]],
    }[installer]
    what = ["-e", "."] if editable else ["."]
    for step in (steps[0], [*steps[1], *what]):
        subprocess.run(step, cwd=world.project, check=True)
