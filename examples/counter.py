"""A learner in plain NumPy that counts which marks and features were rewarded together."""

import numpy as np

from nursery_lab import Claim, Learner, Move, Options, Term


class Counter(Learner):
    provenance = "scratch"

    class Options(Options):
        memory: float = 0.99

    def __init__(self, setup, options):
        super().__init__(setup, options)
        talk = setup.channels["talk"]
        self.counts = np.zeros((talk["length"], talk["symbols"], *setup.shapes["target"]))
        self.round, self.attributes = 0, 1
        self.played = {}

    def play(self, turn):
        rng = np.random.default_rng([self.setup.seed, self.round, turn.step])
        strength = np.log(self.counts + 1) - np.log(self.counts + 1).mean(2, keepdims=True)
        if turn.verb == "speak":
            meaning = turn.observation["target"]
            move = marks = self.pick(np.einsum("psf,ef->eps", strength, meaning), turn, rng)
        else:
            marks, candidates = turn.inbox[-1].content, turn.observation["candidates"]
            heard = (strength[np.arange(marks.shape[1]), marks] * (marks >= 0)[..., None]).sum(1)
            move = self.pick(np.einsum("ecf,ef->ec", candidates, heard), turn, rng)
            meaning = candidates[np.arange(turn.episodes), move]
        self.played[turn.role] = marks, meaning
        return Move(move, note={"meaning": meaning})

    def pick(self, scores, turn, rng):
        return (scores if turn.frozen else scores + rng.gumbel(size=scores.shape)).argmax(-1)

    def settle(self, outcome):
        marks, meaning = self.played[outcome.role]
        for position, said in enumerate(marks.T):
            np.add.at(self.counts[position], said, meaning * (outcome.fields["reward"] * (said >= 0))[:, None])

    def learn(self):
        self.counts *= self.options.memory
        self.round += 1
        if "sender" in self.played:
            self.attributes = int(self.played["sender"][1][0].sum()) or 1
        return []

    def lexicon(self):
        claims = []
        for position, mark in np.argwhere(self.counts.sum(2) > 1):
            support = self.counts[position, mark].sum() / self.attributes
            weights = self.counts[position, mark] / support
            for use in ("speaking", "listening"):
                term, confidence = Term((mark,), position), min(weights.max(), 1)
                claims.append(Claim(term=term, use=use, weights=weights, confidence=confidence, support=support))
        return claims

    def snapshot(self):
        return {"counts": self.counts, "round": np.array(self.round), "attributes": np.array(self.attributes)}

    def restore(self, state):
        self.counts, self.round, self.attributes = state["counts"].copy(), int(state["round"]), int(state["attributes"])
