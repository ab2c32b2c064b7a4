"""Labelled texts in a CSV file."""

import csv
import io
import itertools
from collections.abc import Iterator

from spamd.evaluate.sample import Sample, plain_label
from spamd.failures import BadInput

TEXT_NAMES = ("text", "message", "body", "content", "email")
LABEL_NAMES = ("label", "class", "category", "target", "spam")
MAX_TEXT = 1 << 25  # characters in a cell
_SEPARATORS = ",;\t|"
_ABOVE_HEADER = 20  # lines


def read_table(name: str, content: str, columns: tuple[str, str] | None = None) -> list[Sample]:
    """`columns` names those of the label and the text, where the header doesn't make them plain."""
    csv.field_size_limit(MAX_TEXT)
    lines = io.StringIO(content, newline=None).readlines()
    start, separator, header, (label_at, text_at) = _find_header(name, lines, columns)
    samples = []
    for line, row in _rows(name, lines, start + 1, separator):
        if _names(row) == header:  # files that were joined
            continue
        if len(row) <= max(label_at, text_at) or any(cell.strip() for cell in row[len(header) :]):
            raise BadInput(
                f"{name} line {line}: the header has {len(header)} cells and this row has {len(row)}. "
                f"Give each row a label and a text, and put a text with {separator!r} in double quotes"
            )
        if not (label := plain_label(row[label_at])):
            raise BadInput(f'{name} line {line}: the column "{header[label_at]}" is empty')
        samples.append(Sample(label, row[text_at].strip()))
    return samples


def _names(row: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in row]


def _find_header(
    name: str, lines: list[str], columns: tuple[str, str] | None
) -> tuple[int, str, list[str], tuple[int, int]]:
    for (number, line), separator in itertools.product(enumerate(lines[:_ABOVE_HEADER]), _SEPARATORS):
        header = _names(next(csv.reader([line[:MAX_TEXT]], delimiter=separator, skipinitialspace=True), []))
        if places := _places(header, columns):
            if any(header.count(header[place]) > 1 for place in places):
                raise BadInput(f"{name} line {number + 1}: two columns have the same name. Rename one")
            return number, separator, header, places
    label, text = columns or (LABEL_NAMES[0], TEXT_NAMES[0])
    raise BadInput(
        f'{name}: found no header line with the columns "{label}" and "{text}". '
        "Add one, or name yours with --columns LABEL TEXT"
    )


def _places(header: list[str], columns: tuple[str, str] | None) -> tuple[int, int] | None:
    """Beside a text column, the label's may have any name if it is the only other one."""
    label_names, text_names = (_names([x]) for x in columns) if columns else (LABEL_NAMES, TEXT_NAMES)
    text = next((x for x in text_names if x in header), None)
    others = [x for x in header if x and x != text]
    only = others[0] if len(others) == 1 and not columns else None
    label = next((x for x in label_names if x in others), only)
    return (header.index(label), header.index(text)) if label and text else None


def _rows(name: str, lines: list[str], start: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Those that hold something, each with the number of its first line."""
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield line, row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"{name} line {line}: {error}. Look for a double quote out of place") from None
