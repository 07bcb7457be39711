import json
import logging

import pytest

from vouchflow.base.logs import configure_logging, log_context
from vouchflow.base.redaction import MASK, redact, register_secrets
from vouchflow.base.tokens import new_token


@pytest.mark.parametrize(
    "secret",
    [
        f"sk-ant-{'a1' * 12}",
        f"tvly-{'x' * 20}",
        f"ghp_{'B' * 36}",
        f"AIza{'c' * 35}",
        f"AKIA{'Q' * 16}",
        "0x" + "f0" * 32,
    ],
)
def test_a_common_key_format_is_removed(secret):
    assert redact(f"Bad key '{secret}'.") == f"Bad key '{MASK}'."


def test_our_own_tokens_and_bearer_headers_are_removed():
    assert redact(f"{new_token()} Authorization: Bearer abcdefgh12345678") == f"{MASK} Authorization: {MASK}"


def test_ordinary_text_is_left_alone():
    register_secrets(["x"])
    text = "The task-force-on-heat-pump-adoption read exe_0664169a43c4ab4e848c839d6b, bearer of six boxes."
    assert redact(text) == text


def test_a_log_line_carries_its_ids_and_no_secret(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    register_secrets(["plain-old-password"])
    configure_logging("INFO")
    with log_context(request_id="req-1"), log_context(step_id="note"):
        try:
            raise ValueError("rejected plain-old-password")
        except ValueError:
            logging.getLogger("vouchflow.test").exception(
                "Saw %s", "plain-old-password", extra={"seen": ["plain-old-password"]}
            )
    written = capsys.readouterr().err
    line = json.loads(written)
    assert "plain-old-password" not in written
    assert (line["request_id"], line["step_id"], line["seen"]) == ("req-1", "note", [MASK])
    assert f"ValueError: rejected {MASK}" in line["traceback"]
