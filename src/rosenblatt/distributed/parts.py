"""`Classifier` over parts that Dask's workers hold."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from distributed import Client, Future

from rosenblatt.distributed.shards import Shards
from rosenblatt.distributed.tasks import apply
from rosenblatt.engine.block import Block
from rosenblatt.engine.source import Source
from rosenblatt.practical.parts import Part, Parts, count_labels
from rosenblatt.streaming.cache import Progress


class ClusterParts(Parts):
    """Each of `parts` is the future of a `Part`, or of None where there were no rows."""

    def __init__(self, client: Client, parts: Sequence[Future], progress: Progress) -> None:
        found = client.gather(client.map(_count_labels, parts, pure=False))
        self.parts = [part for part, counts in zip(parts, found, strict=True) if counts]
        self.counts: Counter[Any] = sum(found, Counter())
        self.client, self.progress = client, progress

    def each(self, function: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
        return iter(self.client.gather(apply(self.client, self.parts, function, *arguments)))

    def label_counts(self) -> Counter[Any]:
        return self.counts

    def deal(self, encode: Callable[..., Block | None], *arguments: Any) -> Source:
        """The shards deal their rows out themselves, if the rule and the classes call for it."""
        blocks = apply(self.client, self.parts, encode, *arguments)
        shards = Shards(self.client, blocks, self.progress)
        self.progress("Encoding", shards.n_rows, 1.0)
        return shards


def _count_labels(part: Part | None) -> Counter[Any]:
    return count_labels(part) if part else Counter()
