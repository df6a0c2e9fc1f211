"""Holds what a learner says that it sent against what the channel's log has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from nursery_lab.analysis.readings.first_contact.conversation import CHAIRS, Conversation, Turn
from nursery_lab.analysis.readings.first_contact.mentions import Mention, Token, sentences
from nursery_lab.analysis.readings.first_contact.signs import Sign, spaced


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SENDS = _words(
    "send sending sends transmit transmitting transmits emit emitting broadcast broadcasting signal signalling "
    "signaling repeat repeating resend resending echo echoing mirror mirroring return returning offer offering"
)
_SENT = _words("sent transmitted emitted signalled signaled repeated resent echoed mirrored returned offered")
_ANSWERS = _words("reply replying respond responding answer answering open opening follow following go going")
_ANSWERED = _words("replied responded answered opened followed went")
_MESSAGES = _words("transmission message reply response signal answer output sequence")
_OURS = _words("i i'm i've i'll we we're we've we'll me my our let's")
_THEIRS = _words(
    "they they're they've their it it's its other entity partner alien mind sender counterpart he she them received "
    "incoming"
)
_UNREAL = _words(
    "if could would might may should whether unless maybe perhaps consider considered considering i'd next later "
    "tomorrow eventually tried instead rather"
)
_DENIALS = _words("not never didn't don't won't haven't without avoid avoiding stop stopped")
_EARLIER = _words("earlier previously before last previous ago already originally initially far")
_BREAKS = _words("; but so because while although though since")
_LEADS = _words(
    "the a an back out just only exactly now again symbol symbols glyph glyphs sequence signal pattern single new "
    "same own their my our them it is was : \" ' ` “ ” [ ( * = - \u2014 \u2013 of"
)
_JOINS = _words(", and then followed by plus + a an the \" ' ` “ ” * symbol glyph sign mark shape")
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5, "2": 2, "3": 3, "4": 4, "5": 5}
_TIMES = {"twice": 2, "thrice": 3}
_NOTHING = _words("nothing silence")


@dataclass(frozen=True)
class _Claim:
    """when: this turn; this one or the last, as a bare past tense may mean; or any so far. whole: there was no more."""

    symbols: list[Mention]
    when: Literal["now", "lately", "earlier"]
    whole: bool
    denied: bool


def misreports(conversation: Conversation) -> tuple[list[Sign], int]:
    """With the number of turns whose narration held a claim that could be checked."""
    signs, checked = [], set()
    for chair in CHAIRS:
        sent: list[str] = []
        for turn in conversation.of(chair):
            sent.append(turn.sent)
            said = (one for text in turn.narration for one in sentences(text, conversation.symbols))
            claims = [(sentence, claim) for sentence, tokens in said for claim in _claims(tokens)]
            checked |= {turn.number} if claims else set()
            signs += [_sign(turn, sentence, claim) for sentence, claim in claims if not _holds(claim, sent)][:1]
    return sorted(signs, key=lambda sign: sign.turns), len(checked)


def _sign(turn: Turn, sentence: str, claim: _Claim) -> Sign:
    named = " ".join(one.said for one in claim.symbols) or "nothing"
    says = f"{turn.chair.upper()} says that it {'did not send' if claim.denied else 'sent'} {named}"
    truth = " earlier, and it never had" if claim.when == "earlier" else f". It sent {spaced(turn.sent)}"
    return Sign(kind="misreport", seat=turn.chair, turns=(turn.number,), sentence=f"{says}{truth}.", quote=sentence)


def _holds(claim: _Claim, sent: list[str]) -> bool:
    if claim.denied:
        return claim.when != "now" or not _matches(claim, sent[-1])
    return any(_matches(claim, one) for one in sent[{"now": -1, "lately": -2, "earlier": 0}[claim.when] :])


def _matches(claim: _Claim, sent: str) -> bool:
    """An account may leave symbols out, unless it says that it is whole. It may not add any, or change their order."""
    rest = iter(sent)
    in_order = all(any(glyph in mention.glyphs for glyph in rest) for mention in claim.symbols)
    return in_order and (len(claim.symbols) == len(sent) or not claim.whole)


def _claims(tokens: list[Token]) -> Iterator[_Claim]:
    if tokens[-1:] == ["?"]:
        return
    for clause in _clauses(tokens):
        for at, word in enumerate(clause):
            before, after = clause[:at], _object_of(word, clause[:at], clause[at + 1 :])
            if after is None or not _is_ours(before) or _UNREAL.intersection(before):
                continue
            symbols, used = _symbols(after)
            silent = bool(_NOTHING.intersection(after[: used + 1])) and not symbols
            if not (symbols or silent) or _UNREAL.intersection(after[used : used + 2]) - {"instead", "rather"}:
                continue
            past = word in _SENT | _ANSWERED or "was" in after[:1] or bool({"didn't", "did"}.intersection(before))
            earlier = bool(_EARLIER.intersection([*before, *after[used : used + 4]])) and (past or word in _MESSAGES)
            yield _Claim(
                symbols,
                "earlier"
                if earlier
                else "lately"
                if past and not {"just", "this", "now"}.intersection(clause)
                else "now",
                whole=silent or bool({"only", "alone"}.intersection([*before[-1:], *after[: used + 1]])),
                denied=bool(_DENIALS.intersection(before[-3:])),
            )


def _clauses(tokens: list[Token]) -> Iterator[list[Token]]:
    clause: list[Token] = []
    for token in tokens:
        if token in _BREAKS:
            yield clause
            clause = []
        else:
            clause.append(token)
    yield clause


def _object_of(word: Token, before: Sequence[Token], after: list[Token]) -> list[Token] | None:
    """What follows a word of sending, if this is one."""
    if word in _MESSAGES and {"my", "our"}.intersection(before[-2:]):
        return after
    if word in _ANSWERS | _ANSWERED:
        return after[after.index("with") + 1 :] if "with" in after[:6] else after if after[:1] == [":"] else None
    is_noun = word == "signal" and not _OURS.intersection(before[-2:])
    return after if word in _SENDS | _SENT and not is_noun else None


def _is_ours(before: Sequence[Token]) -> bool:
    """By the nearest subject. A log often leaves its own out."""
    for word in reversed(before):
        if word in _OURS | _THEIRS or word == ",":
            return word not in _THEIRS
    return True


def _symbols(after: Sequence[Token]) -> tuple[list[Mention], int]:
    """The run of symbols at the start, and the tokens that it takes."""
    found: list[Mention] = []
    copies, used, last, in_brackets = 1, 0, None, False
    for at, token in enumerate(after):
        if found and (token == "(" or in_brackets):  # an aside: a name, or a meaning
            in_brackets = token != ")"
        elif isinstance(token, Mention):
            if isinstance(last, Mention) and last.by_name != token.by_name and set(last.glyphs) & set(token.glyphs):
                continue  # "the triangle ▲" is one symbol
            if found and last in (",", "and") and after[at + 1 : at + 2] and after[at + 1] in ("means", "is", "was"):
                break
            found += [token] * copies
            copies = 1
        elif token in _TIMES and found:
            found += found[-1:] * (_TIMES[token] - 1)
        elif token == "times" and found:
            found, copies = found + found[-1:] * (copies - 1), 1
        elif token in _COUNTS:
            copies = _COUNTS[token]
        elif token not in (_JOINS if found else _LEADS):
            break
        used, last = at + 1, token
    return found, used
