"""Where settings come from, and what is said of a bad file."""

import json

import jsonschema
import pytest

from rebuttal import paths, schema, settings
from rebuttal.errors import RebuttalError
from rebuttal.model.settings import Settings
from rebuttal.providers import reviewers
from support import hosts


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("REBUTTAL_HOME", str(tmp_path))
    return tmp_path / "config.json"


def test_the_defaults_fit_their_schema():
    jsonschema.validate(
        json.loads(json.dumps({**Settings()._asdict(), "reviewers": {}})), schema.load("settings")
    )
    assert Settings()._asdict().keys() == schema.load("settings")["properties"].keys()


def test_defaults_json_holds_every_default():
    defaults = json.loads((paths.PACKAGE / "defaults.json").read_text())
    assert defaults == json.loads(json.dumps({**Settings()._asdict(), "reviewers": {}}))
    assert defaults["reserve_percent"] == 10


def test_the_defaults_come_from_that_file_and_a_config_overrides_them(world):
    source = hosts.checkout(world) / "scripts"
    file = source / "rebuttal/defaults.json"
    file.write_text(
        json.dumps({**json.loads(file.read_text()), "reserve_percent": 25, "rounds": 7})
    )
    world.settings(rounds=2)
    code = "from rebuttal.settings import load; print(load().reserve_percent, load().rounds)"
    assert world.run("python3", "-c", code, cwd=source).stdout == "25 2\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_overrides_key_by_key(config, encoding):
    config.write_text('{\r\n"rounds": 2.0}', encoding)
    assert settings.load() == Settings(rounds=2)
    assert isinstance(settings.load().rounds, int)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (
            '{"turn_timeout": 5}',
            '"turn_timeout" is not a known key. Did you mean "turn_timeout_seconds"?',
        ),
        ('{"rounds": "3"}', '"rounds" must be of type integer'),
        ('{"rounds": true}', '"rounds" must be of type integer'),
        ('{"rounds": 0}', '"rounds" must be at least 1'),
        ('{"reserve_percent": NaN}', '"reserve_percent" must be at least 0'),
        ('{"rounds": 2, "rounds": 3}', '"rounds" is set twice'),
        ('{"rounds": 2,\n}', "trailing commas"),
        ("[]", "of type object"),
    ],
)
def test_a_bad_config_names_the_file_the_key_and_the_fix(config, text, advice):
    config.write_text(text)
    with pytest.raises(RebuttalError) as caught:
        settings.load()
    assert str(config) in caught.value.message
    assert advice in caught.value.message


@pytest.mark.parametrize(
    ("variables", "state", "config"),
    [
        ({"XDG_STATE_HOME": "relative"}, "/h/.local/state/rebuttal", "/h/.config/rebuttal"),
        ({"XDG_STATE_HOME": "/s", "XDG_CONFIG_HOME": "/c"}, "/s/rebuttal", "/c/rebuttal"),
        ({"XDG_STATE_HOME": "/s", "REBUTTAL_HOME": "/r"}, "/r", "/r"),
    ],
)
def test_folders(monkeypatch, variables, state, config):
    monkeypatch.setattr("os.environ", {"HOME": "/h", "CLAUDE_PLUGIN_DATA": "/p", **variables})
    assert (str(paths.state_folder()), str(paths.config_file().parent)) == (state, config)


LOCAL = {"cli": "codex", "base_url": "http://localhost:1/v1", "model": "m"}
PASTED = "a1B2c3D4" * 4


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ({**LOCAL, "key_variable": f"sk-{PASTED}"}, "seems to hold a key"),
        ({**LOCAL, "key_variable": PASTED}, "seems to hold a key"),
        ({**LOCAL, "api_key": PASTED}, "seems to hold a key"),
        ({**LOCAL, "base_url": f"https://me:{PASTED}@host/v1"}, "seems to hold a key"),
        ({**LOCAL, "base_url": f"https://host/v1?api-key={PASTED}"}, "seems to hold a key"),
        ({**LOCAL, "modle": "m"}, 'Did you mean "model"'),
        ({"model": "m"}, 'needs a "cli"'),
        ({**LOCAL, "cli": "claude"}, "only"),
        ({**LOCAL, "provider": "p"}, "Keep one"),
        ({**LOCAL, "base_url": ""}, "empty"),
        ({**LOCAL, "base_url": "localhost:1"}, "such as http://"),
        ({"cli": "codex", "key_variable": "MY_KEY"}, 'no "base_url"'),
        ({"cli": "codex", "provider": "p"}, 'needs a "model"'),
        ({**LOCAL, "reasoning": "hihg"}, 'Did you mean "high"'),
    ],
)
def test_a_bad_reviewer_is_named_and_a_pasted_key_is_not_repeated(config, entry, advice):
    config.write_text(json.dumps({"reviewers": {"local": entry}}))
    with pytest.raises(RebuttalError) as caught:
        reviewers.known(settings.load())
    assert advice in caught.value.message
    assert "local" in caught.value.message
    assert PASTED not in caught.value.message


def test_a_panel_has_five_reviewers_at_most(config):
    config.write_text(json.dumps({"reviewers": dict.fromkeys("abcd", LOCAL)}))
    assert len(reviewers.named("a, B,c,d,a,codex,", settings.load())) == 5
    with pytest.raises(RebuttalError, match="5 reviewers at most"):
        reviewers.named("a,b,c,d,codex,claude", settings.load())
