"""Writes `.env.example` and the table in docs/settings.md from the settings' own declarations."""

import re
from pathlib import Path

from vouchflow.base.settings import Settings
from vouchflow.providers.builtin.table import BUILT_INS

ROOT = Path(__file__).parents[1]


def _shown(default: object) -> str:
    if isinstance(default, bool):
        return str(default).lower()
    return "" if default in (None, (), {}) else str(default)


def _own() -> list[tuple[str, str, str]]:
    fields = Settings.model_fields.items()
    return [(name.upper(), _shown(field.default), field.description or "") for name, field in fields]


def env_example() -> str:
    groups = {"Vouchflow": _own()}
    for provider in BUILT_INS.values():
        groups[provider.title] = [
            (each.env if isinstance(each.env, str) else each.env[0], _shown(each.default), each.description)
            for each in provider.settings.values()
            if each.env
        ]
    lines = ["# Every setting, with its default. Copy the lines that you change to ~/.vouchflow/.env."]
    for title, settings in groups.items():
        lines += ["", f"## {title}"] if settings else []
        for name, default, description in settings:
            lines += ["", f"## {description}", f"# {name}={default}"]
    return "\n".join(lines) + "\n"


def settings_page() -> str:
    rows = [
        f"| `{name}` | {f'`{default}`' if default else ''} | {meaning} |\n"
        for name, default, meaning in _own()
    ]
    page = (ROOT / "docs/settings.md").read_text()
    return re.sub(
        r"(\| Setting \| Default \| Meaning \|\n.*\n)(\|.*\n)*", lambda table: table[1] + "".join(rows), page
    )


def generated() -> dict[Path, str]:
    return {ROOT / ".env.example": env_example(), ROOT / "docs/settings.md": settings_page()}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
