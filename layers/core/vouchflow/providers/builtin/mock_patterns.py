"""A string that matches a regular expression, for the mock."""

import re
import string

_LONGEST = 100_000
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + " äéß中"
_TOKEN = re.compile(
    r"""
      (?P<open> \( (?: \?P?<\w+> | \?[a-z-]*: )? ) | (?P<close> \) ) | (?P<bar> \| )
    | (?P<repeat> (?: [*+?] | \{ \d+ (?:,\d*)? \} ) \?? )
    | (?P<anchor> [$^] | \\[AbBzZ] )
    | (?P<one> \[ \^? (?: \\. | [^\]\\] )+ \] | \\[pP]\{\w+\} | \\x\w\w | \\u\w{4} | \\. | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_CLASSES = {r"\p{L}": "a-zA-Z", r"\p{Lu}": "A-Z", r"\p{Ll}": "a-z", r"\p{N}": "0-9", r"\p{Nd}": "0-9"}


def match_pattern(pattern: str, shortest: int, variant: int) -> str:
    """One branch of each group, with open-ended repeats stretched until the text is long enough."""
    text = _write(pattern, 0, variant)
    return text if len(text) >= shortest else _write(pattern, shortest - len(text), variant)


def _write(pattern: str, stretch: int, variant: int) -> str:
    # For each open group: the pieces of its current branch, and the texts of its earlier ones.
    groups: list[tuple[list[str], list[str]]] = [([], [])]
    for token in _TOKEN.finditer(pattern):
        pieces, branches = groups[-1]
        match token.lastgroup:
            case "open":
                groups.append(([], []))
            case "bar":
                branches.append("".join(pieces))
                pieces.clear()
            case "close" if len(groups) > 1:
                groups.pop()
                groups[-1][0].append(_choose(pieces, branches, variant))
            case "repeat" if pieces and pieces[-1]:
                least, most = _bounds(token[0])
                more = min(-(-stretch // len(pieces[-1])), most - least)
                stretch = max(stretch - more * len(pieces[-1]), 0)
                pieces[-1] *= min(least + more, _LONGEST // len(pieces[-1]))
            case "one":
                pieces.append(_character(token[0], variant))
    return _choose(*groups[0], variant)


def _choose(pieces: list[str], branches: list[str], variant: int) -> str:
    options = [*branches, "".join(pieces)]
    return options[variant % len(options)][:_LONGEST]


def _bounds(repeat: str) -> tuple[int, int]:
    if repeat[0] != "{":
        return int(repeat[0] == "+"), 1 if repeat[0] == "?" else _LONGEST
    least, comma, most = repeat.strip("{}?").partition(",")
    return int(least), int(most or _LONGEST) if comma else int(least)


def _character(atom: str, variant: int) -> str:
    if len(atom) == 1 and atom != ".":
        return atom
    for name, members in _CLASSES.items():
        atom = atom.replace(name, members if atom.startswith("[") else f"[{members}]")
    try:
        # One character against one class cannot backtrack.
        fitting = re.findall(
            atom, _ALPHABET + "\t\n" + "".join(each for each in atom if each not in _ALPHABET)
        )
    except re.error:
        return "a"
    return str(fitting[variant % len(fitting)]) if fitting else "a"
