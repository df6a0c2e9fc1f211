"""The words by which glosses are compared. The lists are model-written, English only, and the same for every run."""

CONCEPTS = {
    "greeting": "greeting greet hello hi hey hail salute salutation welcome opener howdy",
    "ending": "end goodbye bye farewell stop halt cease finish terminate termination close closing closure done quit",
    "beginning": "begin beginning start open opening initiate initiation commence",
    "question": "question ask inquiry inquire enquiry query probe interrogative interrogation request what who why how",
    "answer": "answer reply response respond",
    "yes": "yes affirm affirmative affirmation agree agreement assent accept acceptance confirm confirmation correct "
    "positive true ok okay approve approval acknowledge acknowledgment acknowledgement ack understood received receipt",
    "no": "negative negation deny denial disagree disagreement refuse refusal reject rejection wrong false incorrect "
    "decline dissent error",
    "danger": "danger dangerous threat threaten hostile hostility warn warning alarm alert hazard peril risk attack "
    "harm harmful aggression aggressive enemy caution beware unsafe",
    "safety": "safe safety peace peaceful friend friendly friendship harmless benign goodwill ally calm trust amity",
    "self": "self myself ourselves identity sender speaker",
    "other": "other yourself partner listener receiver recipient addressee",
    "repeat": "repeat repetition again echo mirror copy resend",
    "wait": "wait pause hold standby delay",
    "continue": "continue continuation proceed onward next",
    "confusion": "confused confusion clarify clarification puzzled unsure uncertainty doubt",
    "help": "help aid assist assistance rescue distress",
    "thanks": "thanks thank gratitude grateful appreciation",
    "attention": "attention listen look notice",
    "presence": "presence present here exist existence",
    "status": "status report state condition",
    "same": "same equal equality equivalent identical match alike",
    "different": "different difference unequal unlike contrast",
    "more": "more increase greater grow add plus larger bigger big large",
    "less": "less decrease fewer reduce minus subtract smaller small",
    "up": "up upward above rise ascend high",
    "down": "down downward below fall descend low",
    "left": "left",
    "right": "right",
    "number": "number count numeral quantity amount",
    "0": "0 zero",
    "1": "1 one single",
    "2": "2 two pair",
    "3": "3 three",
    "4": "4 four",
    "5": "5 five",
    "food": "food eat meal nourishment",
    "place": "place location position where",
    "home": "home origin",
    "time": "time when duration",
    "together": "together unity join cooperate cooperation connection link bond",
}

RIVALS = (
    ("yes", "no"), ("danger", "safety"), ("self", "other"), ("question", "answer"), ("same", "different"),
    ("beginning", "ending"), ("greeting", "ending"), ("more", "less"), ("up", "down", "left", "right"),
    ("0", "1", "2", "3", "4", "5"), ("wait", "continue"),
)  # fmt: skip
"""Glosses that take different ones of a group differ, whatever else they share."""

OPPOSITES = {"danger": "safety", "safety": "danger", "yes": "no", "same": "different", "different": "same"}
"""What a concept becomes when it is denied."""

PRONOUNS = dict.fromkeys(("i", "me", "my", "we", "us", "our"), "self") | dict.fromkeys(
    ("you", "your", "they", "them"), "other"
)
"""They count only in a gloss that says nothing else."""

DENIALS = "no not non never without nothing neither nor"

UNDECIDED = "unknown unclear undefined undetermined unassigned tbd unused none"
"""A gloss with no other word has no meaning yet."""

FILLER = (
    "a an the of to for and or as at by in on is are am be it its this that these with from so also just very some any "
    "do does did has have had was were will would may might could can seem appear perhaps maybe probably possibly "
    "possible likely tentative guess think believe mean meaning meant stand use used using sign signal symbol glyph "
    "mark marker message transmission indicate indication indicator express expression denote represent way kind sort "
    "form type say said word their something like simple basic general side yet still s"
)
