from pathlib import Path

import pytest

from vouchflow.providers.builtin.vendors import VENDORS

PAGE = Path(__file__).parents[3] / "docs" / "built-in-providers.md"


@pytest.mark.parametrize("definition", VENDORS, ids=lambda definition: definition.name)
def test_the_manual_gives_each_setting_with_its_variable_and_default(definition):
    section = PAGE.read_text().split(f"\n## {definition.name}\n")[1].split("\n## ")[0]
    for key, setting in definition.settings.items():
        default = "" if setting.default is None else f"`{str(setting.default).lower()}` "
        assert f"| `{key}` | `{setting.env}` | {default}|" in section
