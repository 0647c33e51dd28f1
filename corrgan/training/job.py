"""What a model hands to the loop, and what the loop tells it of its weights' origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Protocol, TypeVar

from torch import nn

from corrgan.errors import InputError
from corrgan.networks.base import Network
from corrgan.networks.checkpoints import Checkpoint, Record, Stored
from corrgan.training.batches import Batches
from corrgan.training.learner import Learner

DEFAULT_STEPS = 5000

AnyNetwork = TypeVar("AnyNetwork", bound=Network)


class Summary(Protocol):
    """What is printed about a finished model."""

    @property
    def faults(self) -> list[str]:
        """What makes it unfit for use, each as a clause such as "it is ..."."""


@dataclass(frozen=True)
class Course:
    """The steps of a model that takes any."""

    learner: Learner
    batches: Batches
    default_steps: int  # the most, in a run that the user has not bounded
    settles: bool = False  # whether such a run winds down once its score has stopped falling
    picture: Callable[[Checkpoint], Any] | None = None  # a Matplotlib figure for W&B


@dataclass(frozen=True)
class Job:
    """A model that is ready to train or, without a `course`, one that is fitted already."""

    title: str  # which kind it is, as "a GAN of 20 named variables"
    network: Network
    described: dict[str, Any]  # the record's `split` and, where the model has them, other fields
    check: Callable[[Checkpoint, bool], Summary]  # the second argument says that it was a trial
    course: Course | None = None
    final: Callable[[Checkpoint], Checkpoint] = lambda trained: trained  # or one that is better
    unused: Sequence[str] = ()  # the model's settings that have no effect on it


@dataclass(frozen=True)
class Origin:
    """Where the weights come from: `init`, the run being resumed, or the user's own modules."""

    parent: Stored | None = None
    resumed: Record | None = None
    own: dict[str, nn.Module] = field(default_factory=dict)

    @property
    def window(self) -> int | None:
        """A resumed run keeps the window that it guessed, though today's guess may be another."""
        return self.resumed.window if self.resumed else None

    def require_parent_of(self, *kinds: str) -> None:
        if self.parent and (kind := self.parent.record.kind) not in kinds:
            raise InputError(f"a {kinds[0]} model cannot start from the {kind} model in init")

    def build(self, network: type[AnyNetwork], **arguments: Any) -> AnyNetwork:
        """A resumed run keeps its whole design, and a parent gives what `arguments` leave open."""
        if self.resumed and self.resumed.network == network.name:
            arguments = self.resumed.arguments
        elif self.parent and self.parent.record.kind != "mixture":
            names = {field.name for field in fields(network.Design)}
            inherited = self.parent.record.arguments
            arguments = {name: inherited[name] for name in names & set(inherited)} | arguments
        return network(network.Design(**arguments))
