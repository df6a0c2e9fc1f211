"""What to bid for a transaction, under a cap."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from nursery_lab.evidence.anchors.journal import Attempt
from nursery_lab.evidence.anchors.node import Node
from nursery_lab.evidence.anchors.outcome import AnchorError, Unreachable

WEI = 10**18
_LEAST_GAS = 22_280  # 21,000, and EIP-7623's 40 for each of 32 bytes. With less, a node may accept it and never mine it


class Unaffordable(AnchorError):
    """The fee is above the cap, or above the balance."""


@dataclass(frozen=True)
class Bid:
    """`tip` is `None` on a chain without EIP-1559."""

    gas: int
    price: int
    tip: int | None

    def fields(self) -> dict[str, Any]:
        if self.tip is None:
            return {"gas": self.gas, "gasPrice": self.price}
        return {"gas": self.gas, "maxFeePerGas": self.price, "maxPriorityFeePerGas": self.tip}


def bid(node: Node, sender: str, data: str, cap: int, rival: Attempt | None) -> Bid:
    """A bid of at most `cap` wei in all, high enough to replace `rival`."""
    if (balance := node.number("eth_getBalance", sender, "latest")) == 0:
        raise Unaffordable(f"the account {sender} has no funds on this chain; send it some")
    gas = _raised(max(node.number("eth_estimateGas", {"from": sender, "to": sender, "data": data}), _LEAST_GAS))
    if (block := node.block("latest")) is None:
        raise Unreachable("it has no latest block")
    base, going = int(block.base_fee_per_gas or "0", 16), node.number("eth_gasPrice")
    tip = max(going - base, 0 if rival is None else _raised(rival.tip), 1)
    least = max(base + tip, 0 if rival is None else _raised(rival.price))
    if least * gas > cap:
        raise Unaffordable(
            f"the fee could be {_ether(least * gas)} ETH, above the cap of {_ether(cap)}; wait, or raise the cap"
        )
    if least * gas > balance:
        raise Unaffordable(
            f"the account {sender} has {_ether(balance)} ETH, and the fee could be {_ether(least * gas)}; send it more"
        )
    if block.base_fee_per_gas is None:
        return Bid(gas, least, None)
    # Room for the base fee to double. What is not needed is not charged.
    return Bid(gas, min(least + base, min(cap, balance) // gas), tip)


def _raised(amount: int) -> int:
    """Nodes want a tenth more before they replace a transaction."""
    return amount + amount // 8 + 1


def _ether(wei: int) -> str:
    return f"{(Decimal(wei) / WEI).normalize():f}"
