"""A tiny network: two layers of rectifiers, trained by Adam with weight decay.

scikit-learn's has no way to fit only the output of the action that was taken.
"""

from itertools import pairwise

import numpy as np

from gametools.arrays import Array, Floats

_WIDTH = 64
_LEAST_SPREAD = 0.3  # Of the typical one. An input that hardly varies is not blown up.
_MOST_GAPS = 128
_MEAN_RATE, _SQUARE_RATE = 0.1, 0.01


class Network:
    """Besides its inputs, it is shown the gaps between *places*, such as a grid's rows."""

    def __init__(self, sample: Floats, places: int, outputs: int, rng: np.random.Generator) -> None:
        """Only the first `places` inputs may be places: those that take several whole values."""
        spread = sample.std(axis=0)
        typical = np.median(spread[spread > 0]) if spread.any() else 1.0
        self._centre = sample.mean(axis=0)
        self._scale = 1 / np.maximum(spread, _LEAST_SPREAD * typical)
        self._scale[np.isin(sample, (0, 1)).all(axis=0)] = 1  # Or a board's rare cells would loom.
        seen = sample[:, :places]
        whole = np.flatnonzero((seen == seen.round()).all(axis=0) & (np.ptp(seen, axis=0) > 2))
        pairs = whole[np.array(np.triu_indices(len(whole), 1))]
        self._pairs = rng.permutation(pairs, axis=1)[:, :_MOST_GAPS]
        sizes = sample.shape[1] + 2 * self._pairs.shape[1], _WIDTH, _WIDTH, outputs
        shapes = [(before + 1, after) for before, after in pairwise(sizes)]
        ends = np.cumsum([rows * columns for rows, columns in shapes])
        self._all, self._slopes, self._mean, self._square = np.zeros((4, ends[-1]), np.float32)
        # Each layer's last row is its bias. They are views, so that one update moves them all.
        self._layers, self._layer_slopes = (
            [own.reshape(shape) for own, shape in zip(np.split(flat, ends), shapes, strict=False)]
            for flat in (self._all, self._slopes)
        )
        for layer in self._layers[:-1]:
            layer[:-1] = rng.standard_normal(layer[:-1].shape) / np.sqrt(len(layer))
        self._updates = 0

    def features(self, inputs: Floats) -> Array:
        gaps = np.minimum(
            np.maximum(inputs[..., self._pairs[0]] - inputs[..., self._pairs[1]], -2), 2
        )
        parts = (inputs - self._centre) * self._scale, gaps, np.abs(gaps) - 1.5
        return np.concatenate(parts, axis=-1, dtype=np.float32)

    def layers(self, features: Array) -> list[Array]:
        """What enters each layer, and last the outputs."""
        found = [features]
        for layer in self._layers:
            sums = found[-1] @ layer[:-1]
            sums += layer[-1]
            found.append(sums if layer is self._layers[-1] else np.maximum(sums, 0, out=sums))
        return found

    def descend(self, layers: list[Array], errors: Array, rate: float, decay: float) -> None:
        """One step, from the slope of the loss by each output of a batch."""
        for depth in reversed(range(len(self._layers))):
            slopes = self._layer_slopes[depth]
            np.matmul(layers[depth].T, errors, out=slopes[:-1])
            errors.sum(axis=0, out=slopes[-1])
            if depth:
                errors = (errors @ self._layers[depth][:-1].T) * (layers[depth] > 0)
        self._updates += 1
        self._slopes += 1e-12  # Then nothing decays to a subnormal number, which is slow.
        self._mean += _MEAN_RATE * (self._slopes - self._mean)
        self._square += _SQUARE_RATE * (self._slopes**2 - self._square)
        young = (1 - (1 - _SQUARE_RATE) ** self._updates) ** 0.5
        self._all *= 1 - rate * decay
        self._all -= (rate * young) * self._mean / (np.sqrt(self._square) + 1e-6)
