import stat

import pytest

from vouchflow.base.errors import ConfigurationError
from vouchflow.local.deployment import local_caller, open_local
from vouchflow.local.home import Home


async def test_nothing_in_a_home_can_be_read_by_others(tmp_path):
    home = Home(tmp_path / "home")
    home.save_settings({"TAVILY_API_KEY": "secret-value"})
    async with open_local(home, mock=True) as service:
        await service.files.upload(local_caller(), "a.txt", "text/plain", b"private")
        paths = [home.path, *home.path.rglob("*")]
        assert [path.name for path in paths if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


def test_saved_settings_come_back_unchanged_beneath_the_environment(tmp_path, monkeypatch):
    home = Home(tmp_path)
    home.save_settings({"A_KEY": "p${HOME}#'x\" y", "B_KEY": "old", "C_KEY": "saved"})
    home.save_settings({"B_KEY": "new"})
    monkeypatch.setenv("C_KEY", "exported")
    assert [home.environment()[name] for name in ("A_KEY", "B_KEY", "C_KEY")] == [
        "p${HOME}#'x\" y",
        "new",
        "exported",
    ]


def test_saved_settings_can_be_read_by_a_shell(tmp_path):
    home = Home(tmp_path)
    home.save_settings({"A_KEY": "value"})
    assert home.settings_file.read_bytes() == b"A_KEY='value'\n"


def test_a_settings_file_saved_on_windows_is_read(tmp_path):
    home = Home(tmp_path)
    home.settings_file.write_bytes(b"\xef\xbb\xbfA_KEY=one\r\n\r\n# note\r\nexport B_KEY = two\r\n")
    home.save_settings({"A_KEY": "changed"})
    assert (home.environment()["A_KEY"], home.environment()["B_KEY"]) == ("changed", "two")


def test_a_home_that_is_a_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ConfigurationError, match=r"Cannot use .*file"):
        Home(tmp_path / "file")
