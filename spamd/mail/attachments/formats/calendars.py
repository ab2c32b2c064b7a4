"""What a calendar shows of an invitation (RFC 5545)."""

import re
from collections.abc import Iterator

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats.file import File
from spamd.mail.text.charsets import from_base64, to_utf8

_FOLD = re.compile(rb"\r?\n[ \t]")  # 3.1: it may fall inside a character
_PROPERTY = re.compile(
    r'(?im)^(SUMMARY|DESCRIPTION|LOCATION|COMMENT|URL|ATTACH|X-ALT-DESC)((?>(?:[^":\n]++|"[^"\n]*+")*)):([^\r\n]*+)'
)
_ESCAPE = re.compile(r"\\(.)")  # 3.3.11
_ALARM = re.compile(r"(?ims)^BEGIN:VALARM.*?^END:VALARM")
_FILE_NAME = re.compile(r'(?i)FILENAME="?([^";]*+)')


def read_calendar(file: File, finding: FileFinding) -> Iterator[File]:
    source = _ALARM.sub("", to_utf8(_FOLD.sub(b"", file.data), file.charset).decode())
    inner = []
    for name, parameters, written in dict.fromkeys(_PROPERTY.findall(source)):
        value = _ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], written)
        if "BASE64" in parameters.upper():
            inner.append(File(from_base64(value.encode()), "".join(_FILE_NAME.findall(parameters)[:1])))
        elif name.upper() in ("URL", "ATTACH"):
            finding.links.append(value)
        elif name.upper() == "X-ALT-DESC":  # Outlook's HTML
            inner.append(File(value.encode(), ".html"))
        else:
            finding.texts.append(value)
    yield from inner
