"""Asking for provider keys."""

import getpass
import sys
from collections.abc import Mapping

import typer

from vouchflow.base.errors import InvalidError
from vouchflow.cli import terminal
from vouchflow.local.home import Home
from vouchflow.providers.builtin.vendors import VENDORS
from vouchflow.sdk import ProviderDefinition

_CAUTIONS = {"gemini": "On the free tier, Google may use your prompts to improve its products."}


def key_variables() -> dict[str, ProviderDefinition]:
    """Each built-in provider, by the variable that holds its key."""
    return {
        setting.env if isinstance(setting.env, str) else setting.env[0]: vendor
        for vendor in sorted(VENDORS, key=lambda vendor: "llm.generate" not in vendor.capabilities)
        for setting in vendor.settings.values()
        if setting.secret
    }


def ask_for_keys(already_set: Mapping[str, str]) -> dict[str, str]:
    """The keys that a person types, unseen; or, from a pipe, the settings that it gives as NAME=value."""
    if not sys.stdin.isatty():
        from dotenv import dotenv_values

        piped = dotenv_values(stream=sys.stdin, interpolate=False)
        if not piped or None in piped.values():
            raise InvalidError("Run `vouchflow setup` at a terminal, or pipe NAME=value lines into it.")
        return {name: value for name, value in piped.items() if value}
    terminal.note("Paste the keys that you have; they are not shown. Enter skips one.")
    keys = {}
    for variable, vendor in key_variables().items():
        terminal.note("\n", (vendor.title, "bold"), (f"  {', '.join(vendor.capabilities)}", "dim"))
        if caution := _CAUTIONS.get(vendor.name):
            terminal.note((caution, "yellow"))
        if key := _ask_for_key(f"{variable}{' (set; Enter keeps it)' if variable in already_set else ''}: "):
            keys[variable] = key
    terminal.note()
    return keys


def _ask_for_key(prompt: str) -> str:
    while True:
        key = getpass.getpass(prompt).strip().strip("'\"")
        if key.isascii() and key.isprintable() and " " not in key:
            return key
        terminal.note("That holds a space or a character that no key has. Paste it again.")


def save_keys(home: Home, keys: Mapping[str, str]) -> None:
    home.save_settings(keys)
    if keys:
        terminal.show(f"Saved {', '.join(keys)} in {home.settings_file}.")
        terminal.note(("`vouchflow providers probe` tries them, at no cost.", "dim"))
    else:
        terminal.note("No key was saved. With --mock, workflows run without any.")


def offer_setup(home: Home) -> None:
    """Ask once, and only someone who has set up nothing: after this the settings file exists."""
    environment = home.environment()
    turning_on = [*key_variables(), "OPENAI_BASE_URL", "VOUCHFLOW_PROVIDERS", "ENABLE_MOCK_PROVIDERS"]
    if not home.settings_file.exists() and environment.keys().isdisjoint(turning_on):
        wanted = typer.confirm("No provider has a key yet. Set them up now?", default=True, err=True)
        save_keys(home, ask_for_keys(environment) if wanted else {})
