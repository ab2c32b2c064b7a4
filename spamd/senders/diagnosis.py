"""Whether a resolver and the block lists work, for `spamd doctor`. Each call blocks."""

import asyncio
from collections.abc import Sequence

from spamd.config.dns import SYSTEM, DnsSettings
from spamd.senders.block_lists import BlockList
from spamd.senders.resolver import LookupFailed, Resolver, system_resolvers


def resolvers_of(settings: DnsSettings) -> Sequence[str]:
    return system_resolvers() if SYSTEM in settings.resolvers else settings.resolvers


def answers(resolver: str, domain: str) -> bool:
    """Whether it answers a question such as each message raises. "No such record" is an answer."""
    try:
        asyncio.run(Resolver([resolver]).lookup(f"_dmarc.{domain}", "TXT"))
    except LookupFailed:
        return False
    return True


def examine_list(resolvers: Sequence[str], zone: str, of_addresses: bool) -> tuple[str, str]:
    """The list's name, and what is wrong with it, if anything."""
    block_list = BlockList(zone, of_addresses, Resolver(resolvers))
    return block_list.name, asyncio.run(_trouble(block_list))


async def _trouble(block_list: BlockList) -> str:
    try:
        if fault := await block_list.fault():
            return f"{fault}, so it is set aside"
        return "" if await block_list.has_test_entry() else "lacks the test entry that every such list has"
    except LookupFailed:
        return "does not answer"
