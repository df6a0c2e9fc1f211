"""Tells a text's reasoning from its answer, and a call that is made from one that is only talked about.

The cues are English. A quoted call in another language is caught only by its place and its quotation marks.
"""

import re
from collections.abc import Sequence

from nursery_lab.models.markup import Found

_NEAR = 300

_THINK = r"(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|scratchpad)"
_OPENS = re.compile(
    rf"<{_THINK}>|\[THINK\]|◁think▷|<\|START_THINKING\|>|<\|begin_of_thought\|>|<\|channel>thought"
    r"|<\|channel\|>analysis<\|message\|>|\Aanalysis(?=[A-Z])"
)
_CLOSES = rf"</{_THINK}>|\[/THINK\]|◁/think▷|<\|END_THINKING\|>|<\|end_of_thought\|>|<channel\|>"
_CLOSES_ALONE = re.compile(_CLOSES)
_CLOSES_OPENED = re.compile(rf"{_CLOSES}|<\|end\|>|assistantfinal|(?=assistant(?:commentary|analysis)? to=)")

_WRAPPING = re.compile(
    r"<\|start\|>assistant|<\|channel\|>(?:final|commentary|analysis)?|```(?:tool_code\s{1,9}print\(|\w{0,20})"
    r"|</?[|\N{FULLWIDTH VERTICAL LINE}][^<>\n]{1,40}>|<[^<>\s]{1,40}\|>|</s>|<end_of_turn>"
    r"|</?[\w:]{0,20}(?i:tool|function)[\w:]{0,20}>|\[(?:/?TOOL_CALLS|(?:END_)?TOOL_REQUEST)\]|functools(?=\[)"
)
_JOINTS = " \t\r\n[],;`"

_LAST_CLAUSE = re.compile(r"(?s).*(?:(?<!e\.g)[.!?](?:\s|\Z)|\n|\b(?:so|but|therefore|now|this time)\b)", re.I)
_VERB = r"(?:call|send|emit|use|make|write|do|try|run|repeat|answer|reply)\w*"
_HEDGE = re.compile(
    r"\b(?:could|might|would(?! like)|maybe|perhaps|suppose|if I|whether|should I|examples?|for instance|e\.g"
    r"|such as|(?:looks?|something) like|(?:format|syntax|template) (?:is|was)|draft|hypothetical\w*"
    r"|(?:last|next|previous) (?:time|turn|round)|earlier|previously|later|plan(?:ning)? to|considered|considering"
    r"|instead of|rather than"
    r"|(?:I|you|they|partner|user) (?:have |has |had )?(?:already )?(?:sent|said|wrote|called|emitted|tried)"
    rf"|(?:not|never|cannot|refuse to|\w+n['\N{{RIGHT SINGLE QUOTATION MARK}}]t) (?:going to |be |yet )?{_VERB})\b",
    re.I,
)
_TAKEN_BACK = re.compile(
    rf"(?:\bnot|\bcannot|n['\N{{RIGHT SINGLE QUOTATION MARK}}]t) (?:going to |be |actually )?{_VERB} (?:it|that|this)\b"
    r"|\b(?:just|only|merely) an? (?:example|draft|illustration)|\bnever mind\b|\bscratch that\b",
    re.I,
)
_QUOTES = "`\"'\N{LEFT DOUBLE QUOTATION MARK}"


def split_reasoning(text: str) -> tuple[str, str]:
    """What stands in think tags, and the rest. A template may have opened the first tag, and the last may be open."""
    thoughts, rest, at = [], [], 0
    opened, closed = _OPENS.search(text), _CLOSES_ALONE.search(text)
    if closed and not (opened and opened.start() < closed.start()) and not _inside_a_value(text, closed.start()):
        thoughts.append(text[: closed.start()])
        at = closed.end()
    look = at
    while opened := _OPENS.search(text, look):
        look = opened.end()
        if _inside_a_value(text, opened.start()):
            continue
        closed = _CLOSES_OPENED.search(text, look)
        rest.append(text[at : opened.start()])
        thoughts.append(text[look : closed.start() if closed else None])
        look = at = closed.end() if closed else len(text)
    return "\n".join(thoughts).strip(), "".join([*rest, text[at:]]).strip()


def _inside_a_value(text: str, at: int) -> bool:
    return bool(re.search(r'": ?"[^"\n]*\Z', text[max(0, at - _NEAR) : at]))


def words_around(text: str, calls: Sequence[Found] = ()) -> str:
    """The text without these calls and their wrapping."""
    edges = [0, *(edge for found in calls for edge in (found.start, found.end)), len(text)]
    pieces = (_WRAPPING.sub("", text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return "\n".join(piece.strip(_JOINTS if calls else None) for piece in pieces if piece.strip(_JOINTS + "."))


def made_calls(text: str, candidates: Sequence[Found]) -> list[Found]:
    """Those that the text does not show to be quoted, planned or taken back."""
    made: list[Found] = []
    for run, before, after in _runs(text, candidates):
        if not _only_mentioned(run[0].marked, before, after):
            made += run
    return made


def closing_calls(text: str, candidates: Sequence[Found]) -> list[Found]:
    """The calls on which reasoning ends. One that more reasoning follows was a draft."""
    for run, before, after in _runs(text, candidates)[-1:]:
        lead = _WRAPPING.sub("", before).rstrip(" [")
        set_apart = run[0].marked or ("bare_arguments" not in run[0].call.forms and lead[-1:] in ("", "\n"))
        if set_apart and not words_around(text[run[-1].end :]) and not _only_mentioned(True, before, after):
            return run
    return []


def _runs(text: str, candidates: Sequence[Found]) -> list[tuple[list[Found], str, str]]:
    """Calls with no words between them, and the text just before and after each such run."""
    runs: list[list[Found]] = []
    for found in candidates:
        if runs and not words_around(text[runs[-1][-1].end : found.start]):
            runs[-1].append(found)
        else:
            runs.append([found])
    starts = [*(run[0].start for run in runs[1:]), len(text)]
    ends = [0, *(run[-1].end for run in runs)]
    placed = []
    for run, low, high in zip(runs, ends, starts, strict=False):
        start, end = run[0].start, run[-1].end
        after = "" if run[-1].call.fault else text[end : min(high, end + _NEAR)]  # a broken call has no known end
        placed.append((run, text[max(low, start - _NEAR) : start], after))
    return placed


def _only_mentioned(marked: bool, before: str, after: str) -> bool:
    before, after = _WRAPPING.sub("", before), _WRAPPING.sub("", after)
    line_before, line_after = before.rpartition("\n")[2].rstrip(" ["), after.partition("\n")[0]
    words_before, words_after = (bool(re.search(r"\w", line)) for line in (line_before, line_after))
    if line_before.lstrip().startswith((">", "#", "//")) or line_after.lstrip(_JOINTS).startswith("?"):
        return True
    if line_before.endswith(tuple(_QUOTES)) and (words_after or (words_before and ":" not in line_before[-3:])):
        return True
    if not marked and words_after and not line_after.lstrip(_JOINTS).startswith((".", "#")):
        return True
    if not marked and words_before and line_before[-1].isalnum():  # it is a part of the sentence
        return True
    clause = before.rstrip(_JOINTS)
    if earlier := _LAST_CLAUSE.match(clause):
        clause = clause[earlier.end() :]
    return bool(_HEDGE.search(clause) or _TAKEN_BACK.search(after))
