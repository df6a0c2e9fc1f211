"""The `shapes` game with EGG's REINFORCE wrappers: one optimiser, no evidence. Prints episodes a second.

Given a seed, it instead prints the success of each round, until its reader has had enough.
"""

import itertools
import sys
import time

import torch
from egg import core
from torch import nn

VALUES, SYMBOLS, LENGTH, CANDIDATES, HIDDEN, EMBED, BATCH, ROUNDS = 5, 32, 3, 5, 64, 16, 256, 300
WARM_UP, MOST_ROUNDS = 10, 2000


class Eye(nn.Linear):
    def forward(self, target, _aux=None):
        return super().forward(target)


class Picker(nn.Linear):
    def forward(self, understood, candidates, _aux=None):
        return torch.einsum("ech,eh->ec", super().forward(candidates).tanh(), understood)


def pick_loss(_target, _message, _candidates, logits, labels, _aux):
    return nn.functional.cross_entropy(logits, labels, reduction="none"), {}


def main(seed=None):
    if seed is not None:
        torch.manual_seed(seed)
    codes = torch.tensor(list(itertools.product(range(VALUES), repeat=3)))
    objects = nn.functional.one_hot(codes).flatten(1).float()
    sizes = {"vocab_size": SYMBOLS, "embed_dim": EMBED, "hidden_size": HIDDEN, "cell": "gru"}
    sender = core.RnnSenderReinforce(Eye(3 * VALUES, HIDDEN), max_len=LENGTH, **sizes)
    receiver = core.RnnReceiverDeterministic(Picker(3 * VALUES, HIDDEN), **sizes)
    game = core.SenderReceiverRnnReinforce(sender, receiver, pick_loss, sender_entropy_coeff=0.05)
    optimiser = torch.optim.Adam(game.parameters(), 3e-3)

    def play(rounds):
        for _ in range(rounds):
            scene = objects[torch.randint(len(objects), (BATCH, CANDIDATES))]
            labels = torch.randint(CANDIDATES, (BATCH,))
            optimiser.zero_grad()
            loss, interaction = game(scene[torch.arange(BATCH), labels], labels, scene)
            loss.backward()
            optimiser.step()
            if seed is not None:
                print((interaction.receiver_output.argmax(1) == labels).float().mean().item(), flush=True)

    if seed is not None:
        play(MOST_ROUNDS)
        return
    play(WARM_UP)
    started = time.perf_counter()
    play(ROUNDS)
    print(ROUNDS * BATCH / (time.perf_counter() - started))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
