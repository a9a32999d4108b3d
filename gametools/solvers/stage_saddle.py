"""The strict saddle point of a zero-sum stage game, which is far quicker to find than a mixture."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gametools.arrays import Bools, Floats
from gametools.jit import compiled
from gametools.solvers.stage_values import MaximinValue


@compiled
class SaddleFirst(NamedTuple):
    """The answers of `otherwise`, since a strict saddle point is the only equilibrium."""

    otherwise: MaximinValue
    rows: int
    columns: int

    def evaluate(
        self, payoffs: Floats, legal: Bools, joint: Floats, values: Floats, rng: Generator
    ) -> None:
        saddle = self.saddle(payoffs, legal)
        if saddle < 0:
            self.otherwise.evaluate(payoffs, legal, joint, values, rng)
            return
        for cell in range(len(joint)):
            joint[cell] = 1.0 if cell == saddle else 0.0
        values[0], values[1] = payoffs[0, saddle], payoffs[1, saddle]

    def saddle(self, payoffs: Floats, legal: Bools) -> int:
        """The maximin cell, if it is legal and any deviation from it loses; or else -1."""
        best, best_row, best_column, is_zero_sum = -np.inf, 0, 0, True
        for row in range(self.rows):
            worst, worst_column = np.inf, 0
            for column in range(self.columns):
                cell = np.uint64(row * self.columns + column)
                is_zero_sum &= payoffs[0, cell] == -payoffs[1, cell]
                worst_column = column if payoffs[0, cell] < worst else worst_column
                worst = min(worst, payoffs[0, cell])
            if worst > best:
                best, best_row, best_column = worst, row, worst_column
        as_good = 0
        for row in range(self.rows):
            as_good += 1 if payoffs[0, row * self.columns + best_column] >= best else 0
        for column in range(self.columns):
            as_good += 1 if payoffs[0, best_row * self.columns + column] <= best else 0
        holds = as_good == 2 and is_zero_sum and legal[0, best_row] and legal[1, best_column]
        return best_row * self.columns + best_column if holds else -1
