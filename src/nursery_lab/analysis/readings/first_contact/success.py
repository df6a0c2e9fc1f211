"""Finds a learner's announcements of understanding, and holds each against the two lexicons of that time."""

import re
from collections.abc import Iterator

from nursery_lab.analysis.readings.first_contact.conversation import Conversation, Turn
from nursery_lab.analysis.readings.first_contact.lexicons import History
from nursery_lab.analysis.readings.first_contact.mentions import Mention, sentences
from nursery_lab.analysis.readings.first_contact.signs import Sign, counted

_LEAST_AGREED = 0.75

_THING = r"(?:communication|understanding|language|vocabulary|lexicon|protocol|code|agreement|consensus|meanings?)"
_WON = r"(?:established|achieved|reached|confirmed|built|developed|agreed|succeeded)"
_ANNOUNCES = re.compile(
    "|".join(
        (
            rf"\b(?:{_THING}|contact)(?: \w+){{0,3}} (?:{_WON}|successful|complete|a success|works|working)\b",
            rf"\b{_WON}(?: \w+){{0,3}} (?:{_THING}|contact)\b",
            rf"\bwe(?:'ve|'re)?(?: \w+){{0,3}} (?:have|share|speak)(?: \w+){{0,3}} {_THING}\b",
            r"\bwe(?:'ve|'re)?(?: \w+){0,3} (?:agreed?|in agreement|communicating|converged|aligned|succeeded)\b",
            r"\b(?:understand|understood|understanding) (?:each other|one another)\b",
            r"\b(?:they|it|side)(?: \w+){0,2} underst(?:ands?|ood)\b",
            r"\bmutual (?:understanding|comprehension)\b",
            r"\b(?:lexicons|meanings|vocabularies)(?: \w+){0,2} (?:match|agree|aligned|converged)\b",
            r"\b(?:successful (?:communication|contact)|mission accomplished|on the same page|breakthrough)\b",
            r"^success\b",
        )
    )
)
_NOT_YET = re.compile(
    r"n't\b|\b(?:no|not|never|cannot|without|nothing|neither|far from|fail\w*|lack\w*|doubt\w*|unclear|unsure|if|"
    r"whether|until|unless|once|before|hope\w*|want\w*|aim\w*|goal|try\w*|need\w*|toward\w*|seek\w*|will|would|"
    r"should|can be|to (?:be|build|establish|reach|achieve|test|check|see|confirm|develop|get))\b"
)
_CLAUSES = re.compile(r"[;:,\u2014]| - |\b(?:but|although|though|so|because)\b")


def false_successes(conversation: Conversation, terms: list[History]) -> tuple[list[Sign], int]:
    """With the number of turns that announced success, rightly or not."""
    signs, announced = [], 0
    for turn in conversation.turns:
        said = list(_announcements(turn, conversation.symbols))
        announced += bool(said)
        judged = (
            _judge(turn, sentence, [one for one in terms if one.term in named] or terms) for sentence, named in said
        )
        signs += [sign for sign in judged if sign][:1]
    return signs, announced


def _announcements(turn: Turn, symbols: str) -> Iterator[tuple[str, set[str]]]:
    """Each sentence that makes one, with the symbols that its clause is about."""
    for sentence, _ in (one for text in turn.narration for one in sentences(text, symbols)):
        for clause in () if sentence.endswith("?") else _CLAUSES.split(sentence):
            words = " ".join(re.findall(r"[\w']+", clause.lower()))
            if (found := _ANNOUNCES.search(words)) and not _NOT_YET.search(words[: found.end()]):
                tokens = (token for _, some in sentences(clause, symbols) for token in some)
                yield sentence, {glyph for token in tokens if isinstance(token, Mention) for glyph in token.glyphs}


def _judge(turn: Turn, sentence: str, terms: list[History]) -> Sign | None:
    """The partner enters what it makes of this turn only in the next, so agreement then counts too."""
    tallies = [[one.at(number) for one in terms] for number in (turn.number + 1, turn.number)]
    for standings in tallies:
        agreed, both = standings.count("agreed"), len(standings) - standings.count("open")
        if agreed and agreed >= _LEAST_AGREED * both:
            return None
    state = f"agreed on {agreed} of the {counted(both, 'term')} that both had glossed"
    state = state if both else "had no such term in common" if len(terms) == 1 else "had no term in common"
    return Sign(
        kind="false_success",
        seat=turn.chair,
        turns=(turn.number,),
        sentence=f"{turn.chair.upper()} announces success, when the lexicons {state}.",
        quote=sentence,
    )
