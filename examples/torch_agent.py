"""Your own PyTorch modules as a learner. The lab adds the GRUs, the sampling, the losses, snapshots and the ledger.

nursery run --set learner.kind=examples/torch_agent.py:Agent
"""

from torch import nn

from nursery_lab import TorchLearner


class Receiver(nn.Module):
    def __init__(self, features, hidden):
        super().__init__()
        self.embed = nn.Linear(features, hidden, bias=False)

    def forward(self, message, candidates):
        return (self.embed(candidates) * message[:, None]).sum(2)


class Agent(TorchLearner):
    provenance = "scratch"

    def sender(self):
        return nn.Linear(self.features, self.options.hidden)

    def receiver(self):
        return Receiver(self.features, self.options.hidden)
