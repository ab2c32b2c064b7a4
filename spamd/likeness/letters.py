"""The form in which texts are compared."""

_LOWER = bytes(range(256)).lower()
_NOT_ALPHANUMERIC = bytes(byte for byte in range(128) if not chr(byte).isalnum())


def squeeze(text: str, without: bytes = b"") -> bytes:
    """Letters and digits alone, which quoting and rewrapping leave as they are."""
    return text.encode().translate(_LOWER, _NOT_ALPHANUMERIC + without)
