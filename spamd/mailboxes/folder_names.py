"""What a mail folder is for, by the names that mail programs give it."""

import re
import unicodedata
from typing import Literal

Role = Literal["ham", "spam", "skipped"]

_NAMES: dict[Role, str] = {
    "spam": """
        junk, junk e-mail, junk mail, spam, spams, spam mail, bulk, bulk mail, learn spam, probably spam,
        spamverdacht, unerwünscht, werbung, courrier indésirable, indésirables, éléments indésirables,
        pourriel, pourriels, correo no deseado, no deseado, correo basura, posta indesiderata,
        indesiderata, lixo eletrônico, lixo electrónico, lixo eletrónico, ongewenste e-mail, ongewenst,
        ongewenste berichten, skräppost, skräp, uønsket e-post, uønsket mail, uønsket post, søppelpost,
        roskaposti, roskapostit, wiadomości-śmieci, niechciane, nevyžádaná pošta, nevyžiadaná pošta,
        levélszemét, gereksiz e-posta, önemsiz e-posta, istenmeyen, спам, нежелательная почта,
        небажана пошта, ανεπιθύμητα, ανεπιθύμητη αλληλογραφία, 垃圾邮件, 垃圾郵件, 垃圾信件, 垃圾箱,
        迷惑メール, 스팸, 스팸메일함, 스팸편지함, 정크 메일
    """,
    "ham": """
        inbox, archive, archives, archived, ham, not spam, non spam, no spam, not junk, learn ham,
        posteingang, archiv, boîte de réception, bandeja de entrada, archivo, archivados, posta in arrivo,
        archivio, caixa de entrada, arquivo, arquivo morto, postvak in, archief, inkorg, inkorgen, arkiv,
        indbakke, innboks, saapuneet, arkisto, odebrane, archiwum, doručená pošta, archívum, gelen kutusu,
        arşiv, входящие, архив, вхідні, архів, εισερχόμενα, 收件箱, 收件匣, 归档, 存档, 封存, 受信トレイ,
        アーカイブ, 받은편지함, 보관함
    """,
    "skipped": """
        trash, bin, deleted, deleted items, deleted messages, expunged, drafts, draft, templates, sent,
        sent items, sent mail, sent messages, outbox, unsent messages, all mail, notes, calendar,
        contacts, tasks, journal, papierkorb, gelöscht, gelöschte elemente, gelöschte objekte, entwürfe,
        gesendet, gesendete elemente, gesendete objekte, postausgang, corbeille, éléments supprimés,
        brouillons, envoyés, éléments envoyés, messages envoyés, papelera, elementos eliminados,
        borradores, enviados, elementos enviados, cestino, posta eliminata, bozze, posta inviata, inviata,
        inviati, lixeira, lixo, itens excluídos, rascunhos, itens enviados, enviadas, prullenbak,
        verwijderde items, concepten, verzonden, verzonden items, papperskorg, papperskorgen, borttaget,
        utkast, skickat, papirkurv, slettet post, kladder, sendt, sendt post, roskakori, poistetut,
        luonnokset, lähetetyt, kosz, elementy usunięte, kopie robocze, wersje robocze, wysłane,
        elementy wysłane, koš, koncepty, odeslaná pošta, odeslané, kuka, piszkozatok, elküldött elemek,
        çöp kutusu, taslaklar, gönderilmiş öğeler, корзина, удаленные, черновики, отправленные, исходящие,
        кошик, чернетки, надіслані, κάδος, πρόχειρα, απεσταλμένα, 已删除, 已删除邮件, 废件箱, 垃圾桶,
        刪除的郵件, 草稿, 草稿箱, 已发送, 已发送邮件, 发件箱, 寄件備份, ゴミ箱, ごみ箱, 削除済みアイテム,
        下書き, 送信済み, 送信済みアイテム, 휴지통, 임시보관함, 보낸편지함
    """,
}
_SHIFTED = re.compile(r"&([A-Za-z0-9+,]*)-")


def from_imap_name(name: str) -> str:
    """Undoes modified UTF-7 (RFC 3501 5.1.3), in which Dovecot keeps folder names on disk.

    >>> from_imap_name("Entw&APw-rfe &- Co")
    'Entwürfe & Co'
    """

    def decode(run: re.Match[str]) -> str:
        return f"+{run[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if run[1] else "&"

    return _SHIFTED.sub(decode, name)


def role_of(levels: list[str]) -> Role:
    """For a folder with these names from the top down. A user's own folders hold mail worth keeping."""
    roles = [role for level in levels if (role := _ROLES.get(_plain(level)))]
    return "skipped" if "skipped" in roles else roles[-1] if roles else "ham"


def _plain(name: str) -> str:
    """Without case, accents, punctuation or numbers, as in "sent-mail-2025"."""
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", name.casefold())))


_ROLES = {_plain(name): role for role, names in _NAMES.items() for name in names.split(",")}
