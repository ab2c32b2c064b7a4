"""The base of every group of settings."""

from typing import Any

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A group of settings. Raise ValueError in `__post_init__` to refuse a combination."""


def doc(text: str, **limits: Any) -> msgspec.Meta:
    """A setting's help and limits (`ge`, `le`, `pattern`, ...), for use in `Annotated`."""
    return msgspec.Meta(description=text, **limits)
