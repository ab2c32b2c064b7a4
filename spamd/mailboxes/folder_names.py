"""What a mail folder is for, by the names that mail programs give it."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

Role = Literal["ham", "spam", "skipped"]

_Kind = Role | Literal["inbox"]

_NAMES: dict[_Kind, str] = {
    "spam": """
        junk, junk e-mail, junk mail, spam, spams, spam mail, bulk, bulk mail, learn spam, probably spam,
        spamverdacht, unerwünscht, werbung, courrier indésirable, indésirables, éléments indésirables,
        pourriel, pourriels, correo no deseado, no deseado, correo basura, posta indesiderata, indesiderata,
        lixo eletrônico, lixo electrónico, lixo eletrónico, ongewenste e-mail, ongewenst,
        ongewenste berichten, skräppost, skräp, uønsket e-post, uønsket mail, uønsket post, søppelpost,
        roskaposti, roskapostit, wiadomości-śmieci, niechciane, nevyžádaná pošta, nevyžiadaná pošta,
        levélszemét, gereksiz e-posta, önemsiz e-posta, istenmeyen, спам, нежелательная почта,
        небажана пошта, ανεπιθύμητα, ανεπιθύμητη αλληλογραφία, 垃圾邮件, 垃圾郵件, 垃圾信件, 垃圾箱,
        迷惑メール, 스팸, 스팸메일함, 스팸편지함, 정크 메일, indésirable, unwanted, unsolicited, phishing,
        phish, scam, virus, malware, false negatives, quarantine, quarantined, quarantäne, quarantaine,
        cuarentena, quarantena, quarentena, karantän, karantæne, karantene, karanteeni, kwarantanna,
        karanténa, karantén, karantina, карантин, 隔离, 隔離, hameçonnage, spambox, spam archive
    """,
    "ham": "ham, notspam, nonspam, nospam, notjunk, nonjunk, false positives",
    "inbox": """
        inbox, posteingang, boîte de réception, bandeja de entrada, recibidos, posta in arrivo,
        caixa de entrada, postvak in, inkorg, inkorgen, indbakke, innboks, saapuneet, odebrane,
        doručená pošta, beérkező levelek, gelen kutusu, входящие, вхідні, εισερχόμενα, 收件箱, 收件匣,
        受信トレイ, 받은편지함
    """,
    "skipped": """
        chat, chats, trash, bin, deleted, deleted items, deleted messages, expunged, drafts, draft,
        templates, sent, sent items, sent mail, sent messages, outbox, unsent messages, all mail, notes,
        calendar, contacts, tasks, journal, papierkorb, gelöscht, gelöschte elemente, gelöschte objekte,
        entwürfe, gesendet, gesendete elemente, gesendete objekte, postausgang, corbeille,
        éléments supprimés, brouillons, envoyés, éléments envoyés, messages envoyés, papelera,
        elementos eliminados, borradores, enviados, elementos enviados, cestino, posta eliminata, bozze,
        posta inviata, inviata, inviati, lixeira, lixo, itens excluídos, rascunhos, itens enviados,
        enviadas, prullenbak, verwijderde items, concepten, verzonden, verzonden items, papperskorg,
        papperskorgen, borttaget, utkast, skickat, papirkurv, slettet post, kladder, sendt, sendt post,
        roskakori, poistetut, luonnokset, lähetetyt, kosz, elementy usunięte, kopie robocze, wersje robocze,
        wysłane, elementy wysłane, koš, koncepty, odeslaná pošta, odeslané, kuka, piszkozatok,
        elküldött elemek, çöp kutusu, taslaklar, gönderilmiş öğeler, корзина, удаленные, черновики,
        отправленные, исходящие, кошик, чернетки, надіслані, κάδος, πρόχειρα, απεσταλμένα, 已删除,
        已删除邮件, 废件箱, 垃圾桶, 刪除的郵件, 草稿, 草稿箱, 已发送, 已发送邮件, 发件箱, 寄件備份, ゴミ箱,
        ごみ箱, 削除済みアイテム, 下書き, 送信済み, 送信済みアイテム, 휴지통, 임시보관함, 보낸편지함
    """,
}
# Words that leave the meaning of a name as it is, as in "Suspected Spam" and "Junk-E-Mail (old)".
_FILLERS = """
    suspected, suspect, suspicious, possible, possibly, probable, probably, potential, likely, maybe, almost,
    certainly, definitely, sure, confirmed, reported, missed, caught, detected, filtered, blocked,
    marked, as, is, learn, train, training, high, low, old, my, and, or, e, mail, mails, email, emails,
    message, messages, items, folder, box, verdacht, ordner, alt, courrier, courriel, courriels, correo, posta
"""
_DENIALS = "not, non, no, kein, nicht, pas, geen, não, не"
_UNREAD = """
    unread, ungelesen, non lus, non lu, no leídos, no leído, da leggere, non letti, não lida, não lidas,
    ongelezen, olästa, oläst, ulæst, ulæste, ulest, uleste, lukemattomat, nieprzeczytane, nepřečtené,
    olvasatlan, okunmamış, непрочитанные, непрочитані, 未读, 未讀, 未読, 읽지않음
"""
ENDING = re.compile(r"(?i)\.(?:mbox|mbx|sbd)$")
_WORD_BREAK = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])")
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


def from_imap_name(name: str) -> str:
    """Undoes modified UTF-7 (RFC 3501 5.1.3), in which Dovecot keeps folder names on disk.

    >>> from_imap_name("Entw&APw-rfe &- Co")
    'Entwürfe & Co'
    """

    def decode(run: re.Match[str]) -> str:
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"

    return _SHIFTED.sub(decode, name)


def levels_of(name: str) -> list[str]:
    """For the name of a file or directory. Maildir++ joins levels with dots, and some programs add an ending.

    >>> levels_of(".Archive.2025"), levels_of("Junk.mbox")
    (['Archive', '2025'], ['Junk'])
    """
    name = ENDING.sub("", from_imap_name(name))
    return name.removeprefix(".").split(".") if name.upper().startswith((".", "INBOX.")) else [name]


def role_of(levels: Sequence[str]) -> Role:
    """For a folder with these names from the top down. A user's own folders hold mail worth keeping.

    >>> role_of(["Junk", "2025"]), role_of(["Junk", "Not spam"]), role_of(["Trash", "Junk"])
    ('spam', 'ham', 'skipped')
    """
    kinds = [kind for level in levels if (kind := _kind_of(level))]
    return "skipped" if "skipped" in kinds else "spam" if kinds[-1:] == ["spam"] else "ham"


def is_inbox(levels: Sequence[str]) -> bool:
    return _KINDS.get(_plain(levels[-1])) == "inbox"


def sorting_label(labels: Sequence[str]) -> str:
    """Which of a message's Gmail labels stands for its folder, if any.

    Gmail's own Spam never goes with Inbox, so a label like it that does is the user's.

    >>> sorting_label(["Unread", "Spam"]), sorting_label(["Werbung", "Posteingang"])
    ('Spam', 'Posteingang')
    """
    kinds = {_kind_of(label): label for label in labels}
    return kinds.get("skipped") or kinds.get("inbox") or kinds.get("spam") or ""


def means_unread(label: str) -> bool:
    return _plain(label) in _UNREAD_LABELS


@functools.lru_cache(4096)
def _kind_of(name: str) -> _Kind | None:
    """By the whole name, or else by its words if all are known: "Anti-spam plans" is a user's own."""
    if kind := _KINDS.get(_plain(name)):
        return kind
    words = [_plain(word) for word in _WORD_BREAK.split(unicodedata.normalize("NFC", name))]
    words = [word for word in words if word and word not in _FILLER_WORDS]
    if kind := _KINDS.get("".join(words)):
        return kind
    kinds = {_KINDS.get(word) for word in words if word not in _DENIAL_WORDS}
    if None in kinds or not kinds:
        return None
    if not _DENIAL_WORDS.isdisjoint(words):
        return "ham" if kinds == {"spam"} else None
    return "skipped" if "skipped" in kinds else "spam" if kinds <= {"spam", "inbox"} else None


@functools.lru_cache(4096)
def _plain(name: str) -> str:
    """Without case, accents, punctuation or numbers, as in "sent-mail-2025"."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", name.casefold())))


def _listed(names: str) -> frozenset[str]:
    return frozenset(map(_plain, names.split(",")))


_KINDS = {name: kind for kind, names in _NAMES.items() for name in _listed(names)}
_FILLER_WORDS, _DENIAL_WORDS, _UNREAD_LABELS = map(_listed, (_FILLERS, _DENIALS, _UNREAD))
