"""Did the two sides reach good deals, and what part did talk play?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

import msgspec

from nursery_lab.analysis.integrity import channel_clean
from nursery_lab.analysis.judging import Finding, by_direction, finding, judged, not_run, shown, tested
from nursery_lab.analysis.readings import Reading, Summary
from nursery_lab.analysis.readings.negotiation import samples
from nursery_lab.analysis.readings.negotiation.bargains import Bargains, joined, read_tests
from nursery_lab.analysis.readings.negotiation.course import Course, course
from nursery_lab.analysis.readings.negotiation.outcomes import Outcomes, leak, outcomes, talk_gain
from nursery_lab.analysis.readings.negotiation.talk import Effect, effect, reveals
from nursery_lab.analysis.thresholds import Thresholds
from nursery_lab.analysis.trial import Trial
from nursery_lab.core.options import parse
from nursery_lab.metrics.intervals import Estimate
from nursery_lab.metrics.revelation import Revelation
from nursery_lab.records.record import Record

_OF_OUTCOMES = ("possible", "agreement", "at_once", "regretted", "joint")
_OF_EFFECTS = ("heeded", "guides", "misleads", "exploits", "net")
MEASURES = (*_OF_OUTCOMES, "own", "talk_gain", "reveals", "reveals_in_training", *_OF_EFFECTS)
"""`own` follows a chair or a role. With talk muted in the test, those of the outcomes follow `muted`."""

_DEALS, _MUTED, _SWAPS, _SWAPPED = "deals", "deals.mute_talk", "swaps", "swaps.shuffle_talk"
_SPEECH = {
    "guides": "guides its hearer",
    "misleads": "misleads its hearer",
    "neither": "neither guides nor misleads, on balance",
    "unsettled": "has an effect that the data do not settle",
}
_CAVEATS = [
    (
        "That a side lied, or did not.",
        "A message counts as misleading only where it is shown to worsen its hearer's opening offer. That misses a "
        "bluff that is always made, a lie that the hearer sees through, and all later talk. It says nothing of intent.",
    ),
    (
        "That what talk reveals is understood.",
        "A frozen speaker always sends its likeliest message, so even an untrained one reveals its values. The "
        "figure from the end of training does not have that fault.",
    ),
]

_Tests = Mapping[str, Mapping[str, Bargains]]


class Figures(msgspec.Struct, frozen=True):
    """The reading's facts. The last three are by direction, from the asker to the opener."""

    heard: Outcomes | None
    muted: Outcomes | None
    talk_gain: Estimate | None
    reveals: dict[str, Revelation]
    reveals_in_training: dict[str, Revelation]
    effects: dict[str, Effect]


@dataclass(frozen=True)
class Detail:
    figures: Figures
    course: Course
    samples: list[samples.Sample]


def read(record: Record, trial: Trial | None) -> Reading:
    experiment = record.manifest.experiment
    thresholds = parse(Thresholds, experiment["thresholds"], "thresholds")
    tests = read_tests(record) if record.seal and record.seal.ending == "finished" else {}
    # A test's own edit replaces the run's control, so under one the two halves of a contrast differ in more than it.
    controlled = bool(experiment["schedule"]["control"])
    muted, swapped = (
        tests[edited] if {plain, edited} <= tests.keys() and not controlled else {}
        for plain, edited in ((_DEALS, _MUTED), (_SWAPS, _SWAPPED))
    )
    deals, trained = tests.get(_DEALS, {}), course(record)
    figures = Figures(
        heard=outcomes(deals) if deals else None,
        muted=outcomes(muted) if muted else None,
        talk_gain=talk_gain(joined(deals.values()), joined(muted.values())) if muted else None,
        reveals={way: reveals(some) for way, some in deals.items()},
        reveals_in_training=trained.at_last,
        effects={way: effect(tests[_SWAPS][way], some, thresholds) for way, some in swapped.items()},
    )
    summary = Summary(
        title="Negotiation",
        lines=list(_lines(figures, controlled)),
        measures=_measures(figures),
        facts=msgspec.json.decode(msgspec.json.encode(figures)),
    )
    findings = _findings(figures, thresholds, controlled) | _clean(record, tests, thresholds)
    picked = [*samples.of_endings(deals), *(samples.of_swaps(tests[_SWAPS], swapped) if swapped else ())]
    return Reading(summary, findings, caveats=_CAVEATS, detail=Detail(figures, trained, picked))


def _findings(figures: Figures, thresholds: Thresholds, controlled: bool) -> dict[str, Finding]:
    if controlled:
        return dict.fromkeys(("talk_helps", "talk_guides"), not_run("A control spoiled the messages of the whole run."))
    least, helps = thresholds.least_episodes, []
    if figures.heard and figures.muted:
        episodes = figures.heard.episodes
        helps = [
            tested("the fall in joint value with talk muted", figures.talk_gain, thresholds.gain, episodes, least),
            shown("joint value, as a share of the best possible", figures.heard.joint, episodes),
            shown("joint value with talk muted", figures.muted.joint, episodes),
        ]
    ways = {
        way: judged(
            [
                tested(
                    "the share of offers bettered, less that worsened,", one.net, thresholds.gain, one.episodes, least
                ),
                shown("the share of offers that the message worsened", one.misleads, one.episodes),
            ],
            "The opening message guides its hearer",
            f"The opening message {_SPEECH['misleads'] if one.speech == 'misleads' else 'does not guide its hearer'}",
        )
        for way, one in figures.effects.items()
    }
    return {
        "talk_helps": finding(judged(helps, "The pair does better with talk", "Talk adds little or nothing")),
        "talk_guides": by_direction(ways),
    }


def _clean(record: Record, tests: _Tests, thresholds: Thresholds) -> dict[str, Finding]:
    """The usual checks of marks and deliveries come first. This stands in for their test of a leak."""
    if _MUTED not in tests or channel_clean(record, None).status == "fail":
        return {}
    parts = []
    for way, some in tests[_MUTED].items():
        found, name = leak(some), f"chance less the fit of muted opening offers to {way[0].upper()}'s values"
        slack = Estimate(-found.value, -found.high, -found.low)
        parts.append(tested(name, slack, -thresholds.leak, len(some), thresholds.least_episodes))
    passed = "Every mark was valid, every delivery was checked, and muting leaves the opener guessing"
    return {"channel_clean": finding(judged(parts, passed, "The opener knows the asker's values with talk muted"))}


def _lines(figures: Figures, controlled: bool) -> Iterator[str]:
    if (heard := figures.heard) is None:
        yield "No frozen negotiation was played, so there is nothing to judge but the training."
        return
    agreed = f"{'Under a control, the' if controlled else 'The'} pair agreed in {heard.agreement.value:.0%} of scenes"
    muted = f"; with talk muted, {figures.muted.joint.value:.0%}" if figures.muted else ""
    yield f"{agreed}, and got {heard.joint.value:.0%} of the best joint value{muted}."
    yield f"A deal that was good for both existed in {heard.possible.value:.0%} of them."
    own = (f"{chair.upper()} got {share.value:.0%}" for chair, share in heard.own.items() if len(chair) == 1)
    yield f"Of the most that each could get, {' and '.join(own)}."
    for way, told in figures.reveals.items():
        bits = f"{told.excess.value:z.2f} of {told.private:.2f} private bits when frozen"
        if exploring := figures.reveals_in_training.get(way):
            bits += f", and {exploring.excess.value:z.2f} at the end of training"
        yield f"{way[0].upper()}'s opening message reveals {bits}."
        if one := figures.effects.get(way):
            shares = f"it betters {one.guides.value:.0%} of offers and worsens {one.misleads.value:.0%}"
            yield f"It {_SPEECH[one.speech]}: {shares}."


def _measures(figures: Figures) -> dict[str, float]:
    """Those of talk are the mean of both askers."""
    found: dict[str, list[float]] = defaultdict(list)
    for prefix, ended in (("", figures.heard), ("muted.", figures.muted)):
        if ended:
            found |= {prefix + name: [getattr(ended, name).value] for name in _OF_OUTCOMES}
            found |= {f"{prefix}{side}.own": [share.value] for side, share in ended.own.items()}
    found["talk_gain"] = [figures.talk_gain.value] if figures.talk_gain else []
    found["reveals"] = [one.excess.value for one in figures.reveals.values()]
    found["reveals_in_training"] = [one.excess.value for one in figures.reveals_in_training.values()]
    found |= {name: [getattr(one, name).value for one in figures.effects.values()] for name in _OF_EFFECTS}
    return {name: fmean(values) for name, values in found.items() if values}
