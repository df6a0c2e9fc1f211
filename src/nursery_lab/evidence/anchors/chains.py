"""Tells a public chain from one that only bears its number."""

import re
from dataclasses import dataclass

from nursery_lab.evidence.anchors.node import Node, Refused

PUBLIC = {
    1: ("Ethereum", "0xd4e56740f876aef8c010b86a40d5f56745a118d0906a34e69aec8c0db1cb8fa3"),
    8453: ("Base", "0xf712aa9241cc24369b143cf6dce85f0902a9731e70d66818a3a5845b296c73dd"),
    84532: ("the Base Sepolia test network", "0x0dcc9e089e30b90ddfc55be9a37dd15bc551aeee999d2e2b51414c54eaf934e4"),
    11155111: ("the Sepolia test network", "0x25a5cc106eea7138acab33231d7160d69cb777ee0c2c553fcddf5138993e6dd9"),
}
"""Each chain's name and the hash of its first block, by chain id."""

_SIMULATORS = re.compile(r"anvil|hardhat|ganache|testrpc|tenderly|rehearsal", re.IGNORECASE)


@dataclass(frozen=True)
class Chain:
    """A fork of a public chain has its id and its first block, so the node's software and address count too."""

    id: int
    genesis: str | None
    simulated: bool
    local: bool

    @property
    def public(self) -> bool:
        return not (self.simulated or self.local) and self.id in PUBLIC and PUBLIC[self.id][1] == self.genesis

    @property
    def name(self) -> str:
        if self.public:
            return f"{PUBLIC[self.id][0]} (chain {self.id})"
        if self.simulated:
            return f"a local development chain (id {self.id}, not public)"
        if self.local:
            return f"a local node's chain (id {self.id}, not known to be public)"
        return f"a chain with id {self.id} (not known to be public)"


def identify(node: Node) -> Chain:
    chain_id, first = node.number("eth_chainId"), node.block_if_kept("0x0")
    try:
        software = node.call(str, "web3_clientVersion")
    except Refused:
        software = ""
    return Chain(
        chain_id, first.hash.lower() if first else None, bool(_SIMULATORS.search(software)), node.endpoint.local
    )
