"""Fits a screen: two thin layers whose product estimates the logits at a quarter of the output layer's cost.

The decoder's states fill few directions. The fit is the best of its rank, by squared error, for states that are
spread like the samples.
"""

import numpy as np

from jethro_engine.families.base import Named, OutputLayer
from jethro_engine.network.backend import Backend
from jethro_engine.network.operations import Floats

_RIDGE = 1e-4  # of the mean variance, so that a direction which no sample took keeps a little weight


def fit_screen(layer: OutputLayer, states: Floats, rank: int, backend: Backend) -> Named:
    if layer.gain is not None:
        states = states / np.sqrt(np.mean(states * states, axis=1, keepdims=True)) * layer.gain
    centre, covariance = states.mean(axis=0), np.cov(states, rowvar=False)
    root = np.linalg.cholesky(covariance + np.eye(len(centre)) * (_RIDGE * covariance.diagonal().mean() + 1e-12))
    table = layer.table - layer.table.mean(axis=0)  # what all logits share changes no rank
    energies, axes = np.linalg.eigh(root.T @ (table.T @ table) @ root)
    # Each layer takes the root of an axis's weight, which spreads the error of quantising evenly.
    balance, axes = np.maximum(energies[-rank:], 1e-12) ** 0.25, axes[:, -rank:]
    sketch = (np.linalg.solve(root.T, axes) * balance).T.astype(np.float32)
    coarse = table @ (root @ axes / balance).astype(np.float32)
    yield "screen.sketch", backend.pack_dense(sketch, -sketch @ centre)
    yield "screen.coarse", backend.pack_dense(coarse, table @ centre + layer.bias)
