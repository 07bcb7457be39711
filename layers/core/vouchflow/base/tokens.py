"""Bearer tokens. Only their hashes are stored or configured."""

import hashlib
import secrets


def new_token() -> str:
    return f"vf_{secrets.token_urlsafe(32)}"


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
