"""Turns a template's wording into visible text, with made-up values."""

import html
import re
from random import Random

PLACEHOLDER = re.compile(
    r"\{\{(?>[^{}]|\{\{[^{}]*\}\})*\}\}"  # Django, Jinja, MediaWiki
    r"|\$?\{[\w.:]*\}|\$\w+"  # str.format, string.Template, MediaWiki
    r"|%\(\w+\)[sd]|%(?:\d\$)?[sd]|%\d"  # printf, Sympa
    r"|###\w+###|\b(?:SITE_NAME|SITE_URL|BLOG_URL|USERNAME|PASSWORD|LOGINLINK)\b"  # WordPress
)
PEOPLE = (
    "Ana",
    "jonas",
    "M. Keller",
    "Li Wei",
    "sofia84",
    "Tomas",
    "Yuki",
    "Omar Nadir",
    "Claire",
    "p.novak",
)
NAMES = ("Northwind", "Lumen", "Atlas", "Kestrel", "Forum 24", "Orion", "Casa Verde", "Mosaic", "Tandem")


def filled(wording: str, random: Random) -> str:
    """
    >>> filled("<p>You have {{PLURAL:$1|a day|days}} &amp; no more.</p>", Random(0))
    'You have a day & no more.'
    """
    values: dict[str, str] = {}
    text = re.sub(r"\{\{(?:PLURAL|GENDER):[^|{}]*\|([^|{}]*)[^{}]*\}\}", r"\1", wording, flags=re.IGNORECASE)
    text = re.sub(r"</?[a-z]+\d?(\s[^<>]*|/)?>", "", text)
    text = PLACEHOLDER.sub(lambda match: values.setdefault(match[0], _value(match[0], random)), text)
    return html.unescape(text).strip()


def _value(placeholder: str, random: Random) -> str:
    name, number = random.choice(NAMES), random.randrange(100_000, 1_000_000)
    host = f"{name.split()[0].lower()}.example"
    by_hint = {
        "url|uri|link|href": f"https://{host}/{number:x}",
        "mail|address": f"{random.choice(('info', 'anna', 'team', 'kim'))}@{host}",
        "domain|host": host,
        "date|time|expir": f"{random.randint(2019, 2026)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}",
        "total|amount|price|sum": f"{number % 400}.{number % 97:02}",
        "code|number|key|token|password": str(number),
        "count|days|hours|minutes|%d": str(2 + number % 28),
        "user|first|full|author|editor|sender": random.choice(PEOPLE),
    }
    return next((value for hint, value in by_hint.items() if re.search(hint, placeholder.lower())), name)
