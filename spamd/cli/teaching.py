"""Makes lessons of stored messages, for `learn` and `import`."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from spamd.cli.bulk import in_batches
from spamd.cli.output import progress
from spamd.config.settings import Settings
from spamd.lesson import Source
from spamd.mail.mime.fields import name_and_address, read_fields
from spamd.mailboxes.accounts import MailAccounts
from spamd.mailboxes.passed_over import PassedOver
from spamd.mailboxes.stored import Stored, read_mail
from spamd.service.scan.reading import Reader, make_lesson
from spamd.service.users.names import Users, home_domain
from spamd.store.records import Lesson

Fields = dict[bytes, bytes]
Result = TypeVar("Result")


def read_lessons(
    settings: Settings,
    messages: Sequence[tuple[str, Stored]],
    source: Source,
    passed: PassedOver,
    keep: Callable[[int, Lesson, Fields], Result],
) -> Iterator[list[Result]]:
    """Reads each message once, on all cores, and yields in batches what `keep` makes of those that are mail.

    `keep` gets a message's index, its lesson and its header fields. It may run in another process.
    """
    read, owner_of, now = Reader(settings), _Owners(settings), time.time()

    def work(numbers: Sequence[int]) -> tuple[list[Result], PassedOver, int]:
        results, unread = [], PassedOver()
        for number in numbers:
            label, message = messages[number]
            if raw := read_mail(message, unread):
                fields = read_fields(raw)
                lesson = make_lesson(read(raw), label, source, now, owner=owner_of(message, fields))
                results.append(keep(number, lesson, fields))
        return results, unread, len(numbers)

    with progress("Reading", len(messages)) as advance:
        for results, unread, count in in_batches(work, range(len(messages))):
            passed.update(unread)
            yield results
            advance(count)


class _Owners:
    """Whose mail a lesson is, so that `forget` finds it: the store's user, else its recipient."""

    def __init__(self, settings: Settings) -> None:
        self._accounts, self._users, self._domain = (
            MailAccounts(),
            Users(settings.aliases),
            home_domain(settings),
        )

    def __call__(self, message: Stored, fields: Fields) -> str:
        account = self._accounts.around(message.path) if message.path else None
        _, recipient = name_and_address(fields.get(b"delivered-to", b""))
        login = account.login if account and (account.is_certain or not recipient) else recipient
        return self._users.of_login(login, self._domain) if login else ""
