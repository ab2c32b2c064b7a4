"""The keys of secret feedback addresses. Only a digest is stored; a key is too long to guess from it."""

import base64
import hashlib
import secrets

KEY_PATTERN = "[a-z2-7]{26}"
KEY_IN_ADDRESS = rf"(?<=\+){KEY_PATTERN}(?=@)"


def new_key() -> str:
    """128 bits in one letter case, since mail software may change the case."""
    return base64.b32encode(secrets.token_bytes(16)).decode().rstrip("=").lower()


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
