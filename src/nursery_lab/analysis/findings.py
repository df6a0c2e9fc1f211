"""Every finding, in the order in which they are shown."""

from collections.abc import Mapping

import msgspec

from nursery_lab.analysis import communication, composition, learning, structure
from nursery_lab.analysis.agreement import Fork, ledgers_agree
from nursery_lab.analysis.flaws import first_flaw
from nursery_lab.analysis.form_terms import in_common_terms, in_own_terms
from nursery_lab.analysis.judging import Finding, by_direction, not_run
from nursery_lab.analysis.partial_codes import or_by_values
from nursery_lab.analysis.trial import Trial
from nursery_lab.analysis.validity import Forecast, ledger_predicts

NAMES = (
    "above_chance", "signalling", "listening", "generalises", "shared", "compositional", "learned",
    "tests_match_training", "ledgers_agree", "ledger_predicts", "channel_clean", "evidence_intact", "replays",
)  # fmt: skip


def untested(reason: str) -> dict[str, Finding]:
    return dict.fromkeys(NAMES, not_run(reason))


def of_an_examined_pair(findings: Mapping[str, Finding]) -> dict[str, Finding]:
    """Those that would say more than the lab saw, of a pair that was trained elsewhere."""
    unseen, unkept = not_run("The lab saw none of this pair's training."), not_run("The pair kept no ledger.")
    amended = {"learned": unseen, "tests_match_training": unseen, "ledgers_agree": unkept, "ledger_predicts": unkept}
    if (carried := findings["generalises"]).status != "not_run":
        sentence = f"{carried.sentence} Which objects were held out is the caller's word."
        amended["generalises"] = msgspec.structs.replace(carried, sentence=sentence)
    return amended | {"replays": not_run("The folder does not hold the two functions, so it cannot be replayed.")}


def judge_language(trial: Trial) -> tuple[dict[str, Finding], dict[str, list[Forecast]], list[Fork]]:
    """The findings about the code and the ledgers, with the forecasts and forks behind the last two."""
    agreeing, forks = ledgers_agree(in_common_terms(trial))
    as_said, as_heard = in_own_terms(trial, "speaking"), in_own_terms(trial, "listening")
    predicting = {way: ledger_predicts(as_said, as_heard, way) for way in trial.ways}
    findings = {
        "above_chance": trial.each_way(or_by_values(communication.above_chance)),
        "signalling": trial.each_way(or_by_values(communication.signalling)),
        "listening": trial.each_way(or_by_values(communication.listening)),
        "generalises": trial.each_way(structure.generalises),
        "shared": structure.shared(trial),
        "ledgers_agree": agreeing,
        "ledger_predicts": by_direction({way: judgement for way, (judgement, _) in predicting.items()}),
        "compositional": trial.each_way(composition.compositional),
        "learned": trial.each_way(or_by_values(learning.learned)),
        "tests_match_training": trial.each_way(learning.tests_match_training),
    }
    for seat, claims in trial.lexicons.items():
        if flaw := first_flaw(claims, trial):
            unfit = not_run(f"The lexicon of {seat.upper()} cannot be tested: {flaw}.")
            return findings | {"ledgers_agree": unfit, "ledger_predicts": unfit}, {}, []
    return findings, {way: forecasts for way, (_, forecasts) in predicting.items()}, forks
