import pytest

from pianofi.config import load_config
from pianofi.errors import UsageError


def test_file_then_environment_then_flags(tmp_path, monkeypatch):
    (tmp_path / "p.toml").write_text('seed = 1\njobs = 1\nstyle = "calm"\n')
    monkeypatch.setenv("PIANOFI_SEED", "2")
    monkeypatch.setenv("PIANOFI_JOBS", "2")
    config = load_config(tmp_path / "p.toml", seed=3, style=None)
    assert (config.style, config.jobs, config.seed) == ("calm", 2, 3)


def test_a_file_as_notepad_saves_it_with_paths_beside_it(tmp_path):
    (tmp_path / "like.mid").touch()
    (tmp_path / "p.toml").write_bytes(b'\xef\xbb\xbfstyle_from = "like.mid"\r\nformats = "MID, json"\r\n')
    config = load_config(tmp_path / "p.toml")
    assert (config.style_from, config.formats) == (tmp_path / "like.mid", ("mid", "json"))
    assert load_config(tmp_path / "p.toml", style="calm").style_from is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [("sede = 1", "unknown setting 'sede'"), ("seed = ", "not TOML"), ("format_version = 2", "format_version")],
)
def test_a_wrong_file(tmp_path, text, cause):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        load_config(tmp_path / "p.toml")


def test_a_misspelt_variable_or_keyword(monkeypatch):
    with pytest.raises(UsageError, match="sede"):
        load_config().options(sede=1)
    monkeypatch.setenv("PIANOFI_SEDE", "1")
    with pytest.raises(UsageError, match="sede"):
        load_config()
