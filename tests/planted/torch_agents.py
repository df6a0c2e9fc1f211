from torch import nn

from nursery_lab import TorchLearner


class WithExtras(nn.Linear):
    def forward(self, x, _input, _aux_input):
        return super().forward(x)


class ForEgg(TorchLearner):
    def sender(self):
        return WithExtras(self.features, self.options.hidden)

    def receiver(self):
        return WithExtras(self.options.hidden, self.features)


class TooNarrow(ForEgg):
    def sender(self):
        return nn.Linear(self.features, 3)


class NoModule(ForEgg):
    def receiver(self):
        return lambda message, candidates: candidates.sum(2)


class FiveScores(nn.Linear):
    def forward(self, message, candidates):
        return super().forward(message)


class CountsOnFive(ForEgg):
    def receiver(self):
        return FiveScores(self.options.hidden, 5)


class Mismatched(ForEgg):
    def sender(self):
        return WithExtras(self.features + 1, self.options.hidden)


class Matcher(nn.Module):
    def __init__(self):
        super().__init__()
        self.hear, self.see = nn.LazyLinear(4), nn.LazyLinear(4)

    def forward(self, message, candidates):
        assert candidates.ndim == 5
        return (self.see(candidates.flatten(2)) * self.hear(message.flatten(1))[:, None]).sum(2)


class Seeing(TorchLearner):
    def sender(self):
        marks = nn.LazyLinear(self.length * self.symbols)
        return nn.Sequential(nn.Flatten(), nn.Dropout(), marks, nn.Unflatten(1, (self.length, self.symbols)))

    def receiver(self):
        return Matcher()
