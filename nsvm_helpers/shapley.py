"""Shapley values of a function of encoded rows (chapter 22).

Encoded column j belongs to the player ``players[j]``, and a player's columns change together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import comb

_BATCH_ENTRIES = 2**20  # of mixed rows at a time
_FEWEST_WALKS = 16


@dataclass(frozen=True)
class Game:
    """A set of players is worth the mean output when they take one row's values."""

    output: Callable[[np.ndarray], np.ndarray]
    players: np.ndarray
    background: np.ndarray
    outputs: np.ndarray  # of the background

    @property
    def size(self) -> int:
        return self.players.max() + 1

    def exact(self, row: np.ndarray) -> np.ndarray:
        """By every set of players on every row of the background."""
        sets = np.arange(2**self.size)
        bits = 2 ** np.arange(self.size)
        members = (sets[:, None] & bits) > 0
        each_set = sets.repeat(len(self.background))
        starts = np.tile(np.arange(len(self.background)), len(sets))
        outputs = self._mix(row, starts, lambda batch: members[each_set[batch]])
        worth = outputs.reshape(len(sets), -1).mean(axis=1)
        gains = worth[sets[:, None] | bits] - worth[:, None]  # 0 for a member
        orders = self.size * comb(self.size - 1, members[:-1].sum(axis=1))
        return (1 / orders) @ gains[:-1]

    def sampled(self, row: np.ndarray, walks: "Walks") -> np.ndarray:
        """By walks that turn a background row into this one, a player at a time."""
        starts = self.background[walks.starts]
        same = (starts == row) | (np.isnan(starts) & np.isnan(row))
        moves = np.zeros(walks.turns.shape, bool)
        np.logical_or.at(moves.T, self.players, ~same.T)
        walk, player = np.nonzero(moves)  # any other step changes nothing
        turn = walks.turns[walk, player]
        order = np.lexsort([turn, walk])
        walk, player, turn = walk[order], player[order], turn[order]
        start = walks.starts[walk]
        after = self._mix(row, start, lambda batch: walks.turns[walk[batch]] <= turn[batch, None])
        first = np.diff(walk, prepend=-1) > 0
        before = np.where(first, self.outputs[start], np.roll(after, 1))
        return np.bincount(player, walks.weights[walk] * (after - before), self.size)

    def _mix(
        self, row: np.ndarray, starts: np.ndarray, members: Callable[[slice], np.ndarray]
    ) -> np.ndarray:
        """The outputs of these background rows, when their members take the row's values."""
        outputs = np.empty(len(starts))
        step = _BATCH_ENTRIES // len(row) + 1
        for k in range(0, len(starts), step):
            batch = slice(k, k + step)
            taken = members(batch)[:, self.players]
            mixed = np.where(taken, row, self.background[starts[batch]])
            outputs[batch] = self.output(mixed)
        return outputs


@dataclass(frozen=True)
class Walks:
    """For each walk, its background row, its weight, and the turn of each player."""

    starts: np.ndarray
    weights: np.ndarray
    turns: np.ndarray

    @classmethod
    def draw(cls, game: Game, evaluations: int, rng: np.random.Generator) -> Self:
        count = max(evaluations // game.size, _FEWEST_WALKS)
        starts, weights = stand_ins(game.outputs, count, rng)
        repeats = max(count // len(starts), 1)
        in_order = np.tile(np.arange(game.size), (repeats * len(starts), 1))
        turns = rng.permuted(in_order, axis=1)
        return cls(starts.repeat(repeats), weights.repeat(repeats) / repeats, turns)


def stand_ins(
    outputs: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most ``count`` rows, and weights under which their mean output is that of all rows.

    They are drawn evenly from the lowest output to the highest. Every row shares its weight
    between the chosen rows on either side of it, so as to keep its own output as their mean.
    """
    n = len(outputs)
    if n <= count:
        return np.arange(n), np.full(n, 1 / n)
    order = np.argsort(outputs, kind="stable")
    edges = np.linspace(1, n - 1, count - 1).astype(int)
    ranks = np.r_[0, rng.integers(edges[:-1], edges[1:]), n - 1]
    below = np.searchsorted(ranks[:-1], np.arange(n), side="right") - 1
    ascending = outputs[order]
    chosen = ascending[ranks]
    low = chosen[below]
    high = chosen[below + 1]
    up = np.divide(ascending - low, high - low, out=np.full(n, 0.5), where=high > low)
    weights = np.bincount(below, 1 - up, count) + np.bincount(below + 1, up, count)
    return order[ranks], weights / n
