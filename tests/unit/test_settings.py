"""Where settings come from, and what is said of a bad file."""

import json

import jsonschema
import pytest

from rebuttal import paths, schema, settings
from rebuttal.errors import RebuttalError
from rebuttal.model.settings import Settings


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("REBUTTAL_HOME", str(tmp_path))
    return tmp_path / "config.json"


def test_the_defaults_fit_their_schema():
    jsonschema.validate(json.loads(json.dumps(Settings()._asdict())), schema.load("settings"))
    assert Settings()._asdict().keys() == schema.load("settings")["properties"].keys()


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
    assert str(config) in caught.value.message and advice in caught.value.message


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
