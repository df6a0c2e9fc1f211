"""The few Ethereum JSON-RPC calls that anchors need, each reply checked for its shape."""

from typing import Annotated, Any

import msgspec

from nursery_lab.evidence.anchors.endpoint import Endpoint
from nursery_lab.evidence.anchors.outcome import AnchorError, Unreachable

Quantity = Annotated[str, msgspec.Meta(pattern=r"\A0x[0-9a-fA-F]{1,64}\Z")]
Hash = Annotated[str, msgspec.Meta(pattern=r"\A0x[0-9a-fA-F]{64}\Z")]
Address = Annotated[str, msgspec.Meta(pattern=r"\A0x[0-9a-fA-F]{40}\Z")]


class Refused(AnchorError):
    """The node answered a call with an error."""


class Block(msgspec.Struct, frozen=True, rename="camel"):
    number: Quantity
    hash: Hash
    timestamp: Quantity
    base_fee_per_gas: Quantity | None = None


class Transaction(msgspec.Struct, frozen=True):
    sender: Address = msgspec.field(name="from")
    input: str


class Inclusion(msgspec.Struct, frozen=True, rename="camel"):
    """What Ethereum calls a transaction's receipt. Here a receipt is what the `anchors` table holds."""

    status: Quantity
    block_number: Quantity | None = None
    block_hash: Hash | None = None

    @property
    def succeeded(self) -> bool:
        return int(self.status, 16) == 1


class _Error(msgspec.Struct):
    message: str = ""


class _Reply(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw(b"")
    error: _Error | None = None


class Node:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def call(self, shape: Any, method: str, *params: object) -> Any:
        request = msgspec.json.encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        try:
            reply = msgspec.json.decode(self.endpoint.post(request, "application/json"), type=_Reply)
            if reply.error is None:
                return msgspec.json.decode(reply.result, type=shape)
        except (msgspec.DecodeError, ValueError, RecursionError):
            raise Unreachable(f"its reply to {method} is malformed") from None
        raise Refused(f"it refused {method}: {self.endpoint.quote(reply.error.message)}")

    def number(self, method: str, *params: object) -> int:
        return int(self.call(Quantity, method, *params), 16)

    def block(self, tag: str) -> Block | None:
        found: Block | None = self.call(Block | None, "eth_getBlockByNumber", tag, False)
        return found

    def block_if_kept(self, tag: str) -> Block | None:
        """Nodes answer with an error for a block that they have pruned, or a tag that they lack."""
        try:
            return self.block(tag)
        except Refused:
            return None

    def transaction(self, name: str) -> Transaction | None:
        found: Transaction | None = self.call(Transaction | None, "eth_getTransactionByHash", name)
        return found

    def inclusion(self, name: str) -> Inclusion | None:
        found: Inclusion | None = self.call(Inclusion | None, "eth_getTransactionReceipt", name)
        # Some nodes give one ahead of the block, with a block hash that is null or zero.
        return found if found and found.block_number and int(found.block_hash or "0", 16) else None
