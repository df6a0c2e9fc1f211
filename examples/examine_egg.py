"""Trains a pair in EGG, as its users do, and has Nursery Lab examine it. It needs EGG and PyTorch."""

import itertools

import torch
from egg import core
from torch import nn

import nursery_lab

ATTRIBUTES, VALUES, SYMBOLS, LENGTH, HIDDEN, STEPS = 2, 8, 20, 4, 64, 1500

torch.manual_seed(1)
objects = torch.tensor(list(itertools.product(range(VALUES), repeat=ATTRIBUTES)))
held_out, seen = torch.randperm(len(objects)).split([12, len(objects) - 12])


def one_hot(values):
    return nn.functional.one_hot(torch.as_tensor(values), VALUES).flatten(-2).float()


class Layer(nn.Linear):
    def forward(self, inputs, *_):
        return super().forward(inputs)


def loss(_sender_input, _message, _receiver_input, logits, labels, _aux_input):
    by_value = logits.view(-1, ATTRIBUTES, VALUES).transpose(1, 2)
    return nn.functional.cross_entropy(by_value, labels, reduction="none").mean(1), {}


sizes = {"vocab_size": SYMBOLS, "embed_dim": 16, "hidden_size": HIDDEN, "cell": "gru"}
sender = core.RnnSenderReinforce(Layer(ATTRIBUTES * VALUES, HIDDEN), max_len=LENGTH, **sizes)
receiver = core.RnnReceiverDeterministic(Layer(HIDDEN, ATTRIBUTES * VALUES), **sizes)
game = core.SenderReceiverRnnReinforce(sender, receiver, loss, sender_entropy_coeff=0.1)
optimiser, batch = torch.optim.Adam(game.parameters(), 3e-3), objects[seen].repeat(3, 1)
for _ in range(STEPS):
    optimiser.zero_grad()
    game(one_hot(batch), batch)[0].backward()
    optimiser.step()
game.eval()


# All that Nursery Lab needs is below.
def speak(targets):
    return sender(one_hot(targets))[0]


def listen(messages, candidates):
    logits = receiver(torch.as_tensor(messages))[0]
    return torch.einsum("ncf,nf->nc", one_hot(candidates), logits).argmax(1)


print(nursery_lab.examine(speak, listen, objects, symbols=SYMBOLS, length=LENGTH, held_out=held_out, end=0))
