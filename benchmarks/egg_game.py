"""A game with EGG's REINFORCE wrappers: one optimiser, no evidence. Prints episodes a second.

`shapes` is our default game. `reconstruction` is that preset with LSTMs and messages of ten.
"""

import argparse
import itertools
import time

import torch
from egg import core
from torch import nn
from torch.nn.functional import cross_entropy, one_hot

WARM_UP = 10


class Layer(nn.Linear):
    def forward(self, given, *_):
        return super().forward(given)


class Picker(nn.Linear):
    def forward(self, understood, candidates, _aux=None):
        return torch.einsum("ech,eh->ec", super().forward(candidates).tanh(), understood)


def loss(_target, _message, _candidates, logits, labels, _aux):
    each = cross_entropy(logits.reshape(labels.numel(), -1), labels.flatten(), reduction="none")
    return each.reshape(len(labels), -1).mean(1), {}


def pair(eye, ear, length, **sizes):
    sender = core.RnnSenderReinforce(eye, max_len=length, **sizes)
    return core.SenderReceiverRnnReinforce(sender, core.RnnReceiverDeterministic(ear, **sizes), loss, 0.05)


def shapes(values=5, candidates=5, hidden=64, batch=256):
    """The game, and what deals it a batch."""
    objects = one_hot(torch.tensor(list(itertools.product(range(values), repeat=3)))).flatten(1).float()

    def deal():
        scene, labels = objects[torch.randint(len(objects), (batch, candidates))], torch.randint(candidates, (batch,))
        return scene[torch.arange(batch), labels], labels, scene

    ends = Layer(3 * values, hidden), Picker(3 * values, hidden)
    return pair(*ends, 3, vocab_size=32, embed_dim=16, hidden_size=hidden, cell="gru"), deal


def reconstruction(values=10, hidden=128, batch=512):
    def deal():
        labels = torch.randint(values, (batch, 2))
        return one_hot(labels, values).flatten(1).float(), labels

    ends = Layer(2 * values, hidden), Layer(hidden, 2 * values)
    return pair(*ends, 10, vocab_size=100, embed_dim=32, hidden_size=hidden, cell="lstm"), deal


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", nargs="?", default="shapes", choices=["shapes", "reconstruction"])
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--race", type=int, metavar="SEED", help="print each round's success instead, in shapes")
    options = parser.parse_args()
    if options.race is not None:
        torch.manual_seed(options.race)
    game, deal = {"shapes": shapes, "reconstruction": reconstruction}[options.game]()
    optimiser = torch.optim.Adam(game.parameters(), 3e-3)
    for round_ in range(options.rounds):
        if round_ == WARM_UP:
            started = time.perf_counter()
        batch = deal()
        optimiser.zero_grad()
        total, interaction = game(*batch)
        total.backward()
        optimiser.step()
        if options.race is not None:
            print((interaction.receiver_output.argmax(1) == batch[1]).float().mean().item(), flush=True)
    if options.race is None:
        print((options.rounds - WARM_UP) * len(batch[1]) / (time.perf_counter() - started))


if __name__ == "__main__":
    main()
