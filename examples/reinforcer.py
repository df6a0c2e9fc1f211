"""A learner in PyTorch: a linear speaker and a linear listener, trained by REINFORCE."""

import torch

from nursery_lab import Learner, Move, Options


class Reinforcer(Learner):
    provenance = "scratch"

    class Options(Options):
        learning_rate: float = 0.05
        entropy: float = 0.05

    def __init__(self, setup, options):
        super().__init__(setup, options)
        talk = setup.channels["talk"]
        self.rng = torch.Generator().manual_seed(setup.seed)
        shape = (talk["length"], talk["symbols"], *setup.shapes["target"])
        self.weights = {verb: 0.1 * torch.randn(shape, generator=self.rng) for verb in ("speak", "act")}
        for weight in self.weights.values():
            weight.requires_grad_().grad = torch.zeros(shape)
        self.optimiser = torch.optim.Adam(self.weights.values(), lr=options.learning_rate)
        self.optimiser.step()  # changes no weight, but makes the state that a snapshot must hold
        self.played = {}

    def play(self, turn):
        seen = {name: torch.tensor(part, dtype=torch.float32) for name, part in turn.observation.items()}
        weight = self.weights[turn.verb]
        if turn.verb == "speak":
            logits = torch.einsum("psf,ef->eps", weight, seen["target"])
        else:
            marks = torch.tensor(turn.inbox[-1].content)[..., None] == torch.arange(weight.shape[1])  # NOTHING is none
            logits = torch.einsum("ecf,ef->ec", seen["candidates"], marks.flatten(1).float() @ weight.flatten(0, 1))
        if turn.frozen:
            move = logits.argmax(-1)
        else:
            move = (logits - torch.empty(logits.shape).exponential_(generator=self.rng).log()).argmax(-1)
            self.played[turn.role] = torch.distributions.Categorical(logits=logits), move
        meaning = seen["target"] if turn.verb == "speak" else seen["candidates"][torch.arange(turn.episodes), move]
        return Move(move.numpy(), note={"meaning": meaning.numpy()})

    def settle(self, outcome):
        policy, move = self.played.pop(outcome.role)
        reward = torch.tensor(outcome.fields["reward"], dtype=torch.float32)
        surprise = -policy.log_prob(move).reshape(len(move), -1).sum(1)
        loss = ((reward - reward.mean()) * surprise).mean() - self.options.entropy * policy.entropy().mean()
        loss.backward()

    def learn(self):
        self.optimiser.step()
        self.optimiser.zero_grad(set_to_none=False)
        return []

    def tensors(self):
        found = dict(self.weights)
        for verb, weight in self.weights.items():
            found |= {f"{verb}.{name}": part for name, part in self.optimiser.state[weight].items()}
        return found

    def snapshot(self):
        parts = self.tensors() | {"rng": self.rng.get_state()}
        return {name: part.detach().numpy().copy() for name, part in parts.items()}

    def restore(self, state):
        for name, part in self.tensors().items():
            part.detach().copy_(torch.tensor(state[name]))
        self.rng.set_state(torch.tensor(state["rng"]))
