"""For the top of a report: how sure its verdict is, and what to try next."""

from nursery_lab.analysis.result import Result, worse_success
from nursery_lab.analysis.wording import counted
from nursery_lab.records.record import Record

WORKING = ("one_way_code", "two_codes", "shared_code", "compositional_language")
POOR = 0.8


def how_sure(result: Result) -> str:
    if result.verdict == "inconclusive":
        return "Not sure. A finding counts only when its whole 95% interval clears a threshold that was set beforehand."
    shown = "Success fell when the lab muted or shuffled the messages" if result.verdict in WORKING else None
    return f"{shown or 'The lab muted and swapped messages to test this'}, with 95% confidence. But this is one seed."


def try_next(result: Result, record: Record) -> str:
    """Only what the run's own settings leave room for."""
    experiment, attributes = (
        record.manifest.experiment,
        len(record.catalogue.objects.attributes) if record.catalogue else 0,
    )
    world, learners = experiment["world"], [one for one in experiment["learner"].values() if isinstance(one, dict)]
    if result.to_settle:
        return result.to_settle
    if result.trained_elsewhere:
        return "Examine a pair from another seed, to see whether it comes out alike."
    if result.track == "control":
        return "This is a control. Set it beside a pair that learns, as two conditions of a study."
    if result.verdict not in WORKING:
        told = " Read what the model was told and answered: nursery transcript DIR." * bool(result.models)
        return (
            f"Train for longer than schedule.rounds = {experiment['schedule']['rounds']}, or widen the channel.{told}"
        )
    poor = (exact := worse_success(result, "seen_exact")) is not None and exact < POOR
    if poor and attributes > (length := experiment["channel"].get("length") or attributes):
        return (
            f"The objects have {attributes} attributes, and a message only {counted(length, 'mark')}. "
            f"Set channel.length = {attributes}" + (", or choose fewer world.columns." if world.get("objects") else ".")
        )
    if result.verdict == "two_codes" and any(one.get("imitation") == 0 for one in learners):
        return "Let each learner say what it has understood: set learner.imitation = 1."
    if result.findings["compositional"].status == "fail" and world.get("distractors") == "random":
        return 'To press for a part for each attribute, set world.distractors = "hard". Then run a study on many seeds.'
    return "See whether it happens again, with nursery study; or speak to the pair, with nursery watch."
