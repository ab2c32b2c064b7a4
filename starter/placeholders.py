"""Turns a template's wording into visible text, with made-up values."""

import html
import re
from datetime import date, timedelta
from random import Random

PLACEHOLDER = re.compile(
    r"\{\{(?>[^{}]|\{\{[^{}]*\}\})*\}\}"  # Django, Jinja, MediaWiki
    r"|\$?\{[\w.:]*\}|\$\w+"  # str.format, string.Template, MediaWiki
    r"|%\(\w+\)[sd]|%(?:\d\$)?[sd]|%\d"  # printf, Sympa
    r"|###\w+###|\b(?:SITE_NAME|SITE_URL|BLOG_URL|USERNAME|PASSWORD|LOGINLINK)\b"  # WordPress
)


def filled(wording: str, random: Random) -> str:
    """The text with no markup, and one value for each distinct placeholder.

    >>> filled("<p>You have {{PLURAL:$1|a day|days}} &amp; no more.</p>", Random(0))
    'You have a day & no more.'
    """
    values: dict[str, str] = {}
    text = re.sub(r"\{\{(?:PLURAL|GENDER):[^|{}]*\|([^|{}]*)[^{}]*\}\}", r"\1", wording, flags=re.IGNORECASE)
    text = re.sub(r"</?[a-z]+\d?(\s[^<>]*|/)?>", "", re.sub(r"<br ?/?>", "\n", text))
    text = PLACEHOLDER.sub(lambda match: values.setdefault(match[0], _value(match[0], random)), text)
    return html.unescape(text).strip()


def _value(placeholder: str, random: Random) -> str:
    name, number = _name(random), random.randrange(100_000, 1_000_000)
    host = f"{_name(random).lower()}.example"
    by_hint = {
        "url|uri|link|href": f"https://{host}/{number:x}",
        "mail|address": f"{name.lower()}@{host}",
        "domain|host": host,
        "date|time|expir": str(date(2019, 1, 1) + timedelta(days=number % 2900)),
        "total|amount|price|sum": f"{number % 400}.{number % 97:02}",
        "code|number|key|token|password": str(number),
        "count|days|hours|minutes|%d": str(2 + number % 28),
    }
    hinted = (value for hint, value in by_hint.items() if re.search(hint, placeholder.lower()))
    return next(hinted, name)


def _name(random: Random) -> str:
    """A new word each time, since a name that recurred would be learned as a sign of good mail."""
    return "".join(random.choice("bdfgklmnprstvz") + random.choice("aeiou") for _ in range(3)).title()
