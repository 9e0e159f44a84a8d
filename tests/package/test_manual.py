"""What the README and the manual show, name and link to is really there."""

import re

from support.world import PACKAGE, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def anchors_in(page):
    """The anchors that GitHub makes of the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_shows_exactly_what_the_demo_prints(world):
    readme = (ROOT / "README.md").read_text()
    (shown,) = re.findall(r"(?s)```console\n\$ python3 scripts/rebuttal demo\n(.*?)```", readme)
    world.env["COLUMNS"] = "96"
    assert world.rebuttal("demo", check=True).stdout == shown


def test_every_link_to_a_section_finds_its_heading():
    broken = []
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#([^)]+)\)", page.read_text()):
            target = page.parent / file if file else page
            if anchor not in anchors_in(target):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_every_file_that_contributing_names_exists():
    page = (ROOT / "docs/contributing.md").read_text()
    named = re.findall(r"`([\w.-]+/[\w./-]*|[\w-]+\.json)`", page)
    missing = [name for name in named if not ((PACKAGE / name).exists() or (ROOT / name).exists())]
    assert named, "the page names no file, so this test no longer reads it rightly"
    assert missing == []
