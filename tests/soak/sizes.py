"""Every trial has two sizes: quick and seeded by default, and full with `SOAK=full`."""

import os

import pytest

IS_FULL = os.environ.get("SOAK") == "full"


def sized(quick, full):
    return full if IS_FULL else quick


bounded = pytest.mark.timeout(sized(300, 3600))


def report(trial, **figures):
    named = (f"{name.replace('_', ' ')} {value}" for name, value in figures.items())
    print(f"\n{trial}: {', '.join(named)}")
