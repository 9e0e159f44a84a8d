"""CLIs, plans and caches that are not as one would assume."""

import json
import time

import pytest

from support.replies import critique
from support.world import API_KEY

pytestmark = pytest.mark.real_cli


def test_a_wrapper_may_print_a_banner(world, vendor):
    real = (world.bin / vendor).resolve()
    world.fake(vendor, f'echo "[firm] launcher 0.0.1 {{beta}}"\nexec {real} "$@"')
    world.apis[vendor].script(critique())
    assert world.quick("--vs", vendor)["exit"] == 0
    assert world.rebuttal("doctor").returncode == 0


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 429, "headers": {"retry-after": 1}, "body": {"error": {"message": "Slow down"}}},
        {"status": 503, "body": {"error": {"code": "server_is_overloaded", "message": "Full"}}},
    ],
)
def test_a_busy_custom_provider_is_asked_again_within_the_turn(world, fault):
    world.codex.script(fault, fault, critique())
    result = world.quick("--vs", "codex")
    assert (result["exit"], len(world.codex.requests)) == (0, 3)
    assert "asked again" not in str(result["warnings"])


@pytest.mark.parametrize(
    ("line", "named"), [("model = = 1", "config.toml:3"), ('profile = "x"', "profile")]
)
def test_a_broken_config_gets_codexs_own_complaint(world, line, named):
    world.configure_codex(top=line)
    error = world.quick("--vs", "codex")["error"]["message"]
    for where, text in (("the error", error), ("doctor", world.rebuttal("doctor").stdout)):
        assert named in text, where
        assert "logged out" not in text, where


CREDITS = {"has_credits": True, "unlimited": False, "balance": "25"}
EXTRA_USAGE = {"is_enabled": True, "monthly_limit": 100, "used_credits": 5, "utilization": 5}


@pytest.mark.parametrize(
    ("name", "used", "plan", "standing"),
    [
        ("codex", (0, 0), {"plan_type": "enterprise", "rate_limit": None}, "healthy"),
        ("codex", (100, 7), {"credits": CREDITS}, "healthy"),
        ("codex", (100, 7), {"credits": {**CREDITS, "has_credits": False}}, "barred"),
        ("claude", (0, 0), {"five_hour": None, "seven_day": None}, "healthy"),
        ("claude", (100, 7), {"extra_usage": EXTRA_USAGE}, "healthy"),
        ("claude", (100, 7), {"extra_usage": {**EXTRA_USAGE, "utilization": 100}}, "barred"),
    ],
)
def test_plans_without_windows_or_with_credits(world, name, used, plan, standing):
    world.subscribe(name)
    world.apis[name].used, world.apis[name].plan = used, plan
    assert world.json("allowance")["providers"][name]["standing"] == standing


@pytest.mark.parametrize("pays", ["key", "subscription"])
def test_an_empty_subscription_in_brrainztools_bars_only_itself(world, vendor, pays):
    world.subscribe(vendor)
    if pays == "key":
        world.env[{"claude": "ANTHROPIC_API_KEY", "codex": "CODEX_API_KEY"}[vendor]] = API_KEY
    report = {"provider": vendor, "status": "ok", "windows": [{"name": "w", "usedPercent": 100}]}
    report["checkedAt"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    world.fake("brrainztools", f"echo '{json.dumps({'data': {'providers': [report]}})}'")
    world.apis[vendor].script(critique())
    assert world.quick("--vs", vendor)["exit"] == {"key": 0, "subscription": 3}[pays]


@pytest.mark.parametrize(("version", "passes"), [("0.149.1", True), ("0.149.0", False)])
def test_doctor_knows_the_floor(world, version, passes):
    for name, printed in (("codex", f"codex-cli {version}"), ("claude", "2.1.248 (Claude Code)")):
        real = (world.bin / name).resolve()
        world.fake(
            name, f'[ "$1" != --version ] || {{ echo "{printed}"; exit; }}\nexec {real} "$@"'
        )
    assert (world.rebuttal("doctor").returncode == 0) == passes


def emptied(value, depth):
    """With everything at this depth replaced by something else."""
    if depth and isinstance(value, dict):
        return {key: emptied(item, depth - 1) for key, item in value.items()}
    return [] if isinstance(value, str) else "x"


def test_damaged_caches_are_read_again(world):
    world.subscribe("codex")
    for depth in range(4):
        standing = world.json("allowance")["providers"]["codex"]["standing"]
        assert standing == "healthy", f"before the damage at depth {depth}"
        for file in (world.state / "allowance.json", world.state / "codex.json"):
            file.write_text(json.dumps(emptied(json.loads(file.read_text()), depth)))
    world.codex.script(critique())
    assert world.quick("--vs", "codex")["exit"] == 0
