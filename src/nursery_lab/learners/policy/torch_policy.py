"""What `Policy` is for the lab's own networks, for a user's module in PyTorch."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.nn.functional import one_hot

from nursery_lab.core.arrays import Array, Arrays
from nursery_lab.core.causes import describe
from nursery_lab.core.errors import BadInput
from nursery_lab.learners.policy.batches import Batch, Objectives
from nursery_lab.learners.policy.heads import FORBIDDEN, Head, action_logits
from nursery_lab.learners.policy.senses import blank

Tensor = Any
_TRIAL_EPISODES = 7  # unlike any other size, so that a module that mixes up its axes is caught


class TorchPolicy:
    """`parts` has the user's `module` and, unless there is to be none, a `cell` that makes or reads the message."""

    def __init__(self, head: Head, build: Callable[[], Any], shape: tuple[int, ...], options: Any, seed: int) -> None:
        self.head, self._shape, self._options, self._seed, self._steps = head, shape, options, seed, 0
        self._name = "sender" if head.says else "receiver"
        with self._seeded():
            if not isinstance(module := build(), torch.nn.Module):
                raise BadInput(f"{self._name}() gave a {type(module).__name__}. Return a torch.nn.Module.")
            self.parts = torch.nn.ModuleDict({"module": module, **self._cell()})
            self._try_out()
        self._optimiser = torch.optim.AdamW([one for one in self.parts.parameters() if one.requires_grad] or [_spare()])

    def _cell(self) -> dict[str, Any]:
        options, says = self._options, self.head.says
        if options.cell == "none":
            return {}
        symbols = says.symbols if says else self.head.using("read")[0].shape[1]
        cell = {"gru": torch.nn.GRUCell, "lstm": torch.nn.LSTMCell}[options.cell](options.embedding, options.hidden)
        mouth = {"mouth": torch.nn.Linear(options.hidden, says.choices)} if says else {}
        return {"embedding": torch.nn.Embedding(symbols + 1, options.embedding), "cell": cell, **mouth}

    def _try_out(self) -> None:
        """Before any work; and lazy modules need it, to make their weights. Tests have other numbers of candidates."""
        self.parts.eval()
        try:
            for more in (0, 1):
                given = (
                    replace(one, count=one.count + more) if one.use == "option" else one for one in self.head.inputs
                )
                inputs = {one.name: torch.tensor(blank(one, _TRIAL_EPISODES)) for one in given}
                self._utter(inputs, lambda logits, _: logits.softmax(1)) if self.head.says else self._logits(inputs)
        except BadInput:
            raise
        except Exception as error:
            raise BadInput(f"The {self._name} failed on a trial input: {describe(error)}.") from None

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        """So that first weights and dropout follow from the seat's seed, and sums round alike wherever it runs."""
        threads = torch.get_num_threads()
        with torch.random.fork_rng(devices=()):
            torch.default_generator.manual_seed((self._seed + self._steps) % 2**63)
            torch.set_num_threads(1)
            try:
                yield
            finally:
                torch.set_num_threads(threads)

    def _call(self, wanted: tuple[int, ...], *given: Tensor) -> Tensor:
        """A module written for EGG takes further arguments, which get `None`."""
        module = self.parts["module"]
        taken = inspect.signature(module.forward).parameters.values()
        needed = sum(one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD for one in taken)
        found = module(*given, *[None] * (needed - len(given)))
        if not isinstance(found, torch.Tensor) or found.shape != wanted:
            what = f"the shape {tuple(found.shape)}" if isinstance(found, torch.Tensor) else f"a {type(found).__name__}"
            shapes = " and ".join(str(tuple(one.shape)) for one in given)
            raise BadInput(f"The {self._name} gave {what} for {shapes}, and a tensor of {wanted} is wanted.")
        return found

    def _advance(self, hot: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        token = hot @ self.parts["embedding"].weight[: hot.shape[1]]
        return (
            self.parts["cell"](token, state)
            if self._options.cell == "lstm"
            else (self.parts["cell"](token, state[0]),) * 2
        )

    def _utter(self, inputs: dict[str, Tensor], choose: Callable[[Tensor, int], Tensor]) -> tuple[Tensor, Tensor]:
        """`choose` gives a position's one-hot rows. Returns the (episodes, length, choices) logits, and those rows."""
        says, targets = self.head.says, inputs[self.head.inputs[0].name].reshape(-1, *self._shape)
        assert says
        episodes, stop = len(targets), torch.arange(says.choices) == says.symbols
        if recurrent := "cell" in self.parts:
            first = self._call((episodes, self._options.hidden), targets)
            state, hot = (first, torch.zeros_like(first)), torch.eye(says.symbols + 1)[[-1] * episodes]
        else:
            whole = self._call((episodes, says.length, says.choices), targets)
        used, said = torch.zeros(episodes, says.choices), []
        for position in range(says.length):
            if recurrent:
                state = self._advance(hot, state)
            logits = self.parts["mouth"](state[0]) if recurrent else whole[:, position]
            barred = (used > says.max_repeats - 0.5) | (stop & (position < says.min_length))
            logits = torch.where(
                used[:, stop].sum(1, keepdim=True) > 0.5, FORBIDDEN * ~stop, logits + FORBIDDEN * barred
            )
            hot = choose(logits, position)
            used = used + hot.detach()
            said.append((logits, hot))
        logits, hot = (torch.stack(part, 1) for part in zip(*said, strict=True))
        return logits, hot

    def _logits(self, inputs: dict[str, Tensor]) -> Tensor:
        """(episodes, parts, choices). The cell's state stands still once a message has ended."""
        (heard,), options = self.head.using("read"), self.head.using("option")
        hot, symbols = inputs[heard.name], heard.shape[1]
        hot = one_hot(hot.long() % (symbols + 1), symbols + 1).float() if hot.ndim == 2 else hot
        message = hot[..., :symbols]
        if "cell" in self.parts:
            state = (torch.zeros(len(hot), self._options.hidden),) * 2
            for mark in hot.unbind(1):
                after = self._advance(mark, state)
                state = (torch.lerp(after[0], state[0], mark[:, -1:]), torch.lerp(after[1], state[1], mark[:, -1:]))
            message = state[0]
        if options:
            candidates = inputs[options[0].name].unflatten(2, self._shape)
            return self._call(tuple(candidates.shape[:2]), message, candidates)[:, None]
        places = torch.tensor(action_logits(self.head, np.arange(self.head.outputs)[None], {})[0]).long()
        return torch.where(
            places >= 0, self._call((len(hot), self.head.outputs), message)[:, places.clip(0)], FORBIDDEN
        )

    def speak(self, inputs: Arrays, draws: Array, sway: Array | None = None) -> tuple[Array, Array]:
        def choose(logits: Tensor, position: int) -> Tensor:
            logits = logits if sway is None else logits + torch.tensor(sway[:, position, 0])
            draw, running = torch.tensor(draws[:, position]), logits.softmax(1).cumsum(1)
            drawn = (running[:, :-1] <= draw * running[:, -1:]).sum(1)
            return one_hot(torch.where(draw[:, 0] < 0, logits.argmax(1), drawn), logits.shape[1]).float()

        with self._seeded(), torch.no_grad():
            logits, hot = self._utter(_tensors(inputs), choose)
        return logits[:, :, None].numpy(), hot.argmax(2)[:, :, None].int().numpy()

    def act(self, inputs: Arrays, episodes: int, sway: Array | None = None) -> Array:
        with self._seeded(), torch.no_grad():
            return np.asarray(self._logits(_tensors(inputs)).numpy())

    def update(
        self,
        batch: Batch,
        rows: int,
        objectives: Objectives,
        rate: float,
        decay: float = 0.0,
        pulled: tuple[str, ...] = (),
        temperature: float = 1.0,
    ) -> Arrays:
        given = Batch(_tensors(batch.inputs), *(None if part is None else torch.tensor(part) for part in batch[1:]))

        def choose(logits: Tensor, position: int) -> Tensor:
            hot = (given.chosen[:, position, None] == torch.arange(logits.shape[1])).float()
            if given.noise is None:
                return hot
            soft = ((logits + given.noise[:, position, 0]) / temperature).softmax(1)
            return hot + soft - soft.detach()

        for name in pulled:
            given.inputs[name].requires_grad_()
        with self._seeded(), torch.enable_grad():
            self.parts.train()
            logits, said = self._utter(given.inputs, choose) if self.head.says else (self._logits(given.inputs), None)
            loss = sum(share * _loss(name, logits.log_softmax(2), said, given) for name, share in objectives.items())
            self._optimiser.param_groups[0].update(lr=rate, weight_decay=decay)
            self._optimiser.zero_grad()
            if isinstance(loss, torch.Tensor) and loss.requires_grad:
                loss.backward()
                self._optimiser.step()
        self._steps += 1
        return {name: given.inputs[name].grad.numpy() for name in pulled}

    def catch_up(self) -> bool:
        return False

    def snapshot(self, prefix: str) -> Arrays:
        parts = {f"weights.{name}": part for name, part in self.parts.state_dict().items()}
        for number, moments in self._optimiser.state_dict()["state"].items():
            parts |= {f"adam.{number}.{name}": part for name, part in moments.items()}
        return {prefix + name: part.numpy().copy() for name, part in parts.items()} | {
            f"{prefix}steps": np.array(self._steps)
        }

    def restore(self, state: Arrays, prefix: str) -> None:
        own = {name.removeprefix(prefix): torch.tensor(part) for name, part in state.items() if name.startswith(prefix)}
        if not own:
            return
        self._steps, moments = int(own.pop("steps")), dict[int, dict[str, Tensor]]()
        for name in [name for name in own if name.startswith("adam.")]:
            _, number, moment = name.split(".")
            moments.setdefault(int(number), {})[moment] = own.pop(name)
        self.parts.load_state_dict({name.removeprefix("weights."): part for name, part in own.items()})
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": moments})


def _spare() -> Tensor:
    """An optimiser refuses to be given nothing, which is all that a fixed module has."""
    return torch.zeros(1, requires_grad=True)


def _tensors(arrays: Arrays) -> dict[str, Tensor]:
    return {name: torch.tensor(part) for name, part in arrays.items()}


def _loss(objective: str, log_probs: Tensor, said: Tensor, batch: Batch) -> Tensor:
    """As in `objectives.py`, but the baseline of `reinforce` is the round's mean."""

    def mean(values: Tensor) -> Tensor:
        return torch.tensordot(batch.counts, values, 1) / batch.counts.sum().clip(1)

    def log_prob(choices: Tensor) -> Tensor:
        return (log_probs.gather(2, choices.long().clip(0)[..., None])[..., 0] * (choices >= 0)).sum(1)

    match objective:
        case "reinforce":
            centred = batch.returns - (mean(batch.returns) if batch.counts.sum() > 1 else 0.5)
            return -mean(centred / (mean(centred**2).sqrt() + 1e-3) * log_prob(batch.chosen))
        case "cross_entropy":
            return -mean(log_prob(batch.answers)) / batch.answers.shape[1]
        case "imitation":
            return -batch.imitated @ log_prob(batch.chosen)
        case "shared_gradient":
            return (said * batch.pull[:, :, 0]).sum()
    certainty, usual = mean((log_probs.exp() * log_probs).sum((1, 2))), mean(log_probs.exp())
    return certainty if objective == "entropy" else (usual * (usual + 1e-9).log()).sum() - certainty
