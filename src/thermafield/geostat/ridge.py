"""The one ridge solver, and its form for a table with gaps."""

import numpy as np

from thermafield.core.arrays import Bools, Floats

_NEARLY_COMPLETE = 0.9
_MOST_STEPS, _SETTLED = 200, 1e-4


def solve_ridge(gram: Floats, products: Floats, penalty: Floats | float) -> Floats:
    """Coefficients b of (XᵀX + diag(penalty)) b = Xᵀy, in the precision of `gram`.

    `gram` is (..., predictor, predictor), `products` is (..., predictor, target), and `penalty` broadcasts against
    (..., predictor). The result has the shape of `products`.
    """
    size = gram.shape[-1]
    penalised = np.array(gram, order="C")
    penalised.reshape(*gram.shape[:-2], -1)[..., :: size + 1] += penalty
    return np.linalg.solve(penalised, products).astype(gram.dtype, copy=False)


def solve_separable(rows: Floats, columns: Floats, table: Floats, known: Bools) -> Floats:
    """Coefficients c for which `rows @ c` is the posterior mean of a table with the covariance `rows` ⊗ `columns`.

    Only the `known` cells are observed, each with noise of its column's variance. The other cells
    must hold fair guesses: where they are few, they stand in, and the columns are then plain ridge regressions.
    Otherwise the system is solved by conjugate gradients, and never formed.
    """
    used, coefficients = np.flatnonzero(known.any(axis=1)), np.zeros(table.shape, rows.dtype)
    rows = rows if len(used) == len(rows) else rows.take(used, axis=0).take(used, axis=1)
    table, known = table[used].astype(rows.dtype), known[used]
    if not table[known].any():
        return coefficients
    if known.mean() > _NEARLY_COMPLETE:
        coefficients[used] = solve_ridge(rows, table, 1.0)
        return coefficients
    columns = (columns / np.diag(columns).mean()).astype(rows.dtype)
    noise, solution, residual = np.diag(columns), np.zeros_like(table), table * known
    direction = residual / noise
    size = start = np.vdot(residual, direction)
    for _ in range(_MOST_STEPS):
        moved = (rows @ (direction @ columns) + noise * direction) * known
        step = size / np.vdot(direction, moved)
        solution += step * direction
        residual -= step * moved
        before, size = size, np.vdot(residual, residual / noise)
        if size < _SETTLED * start:
            break
        direction = residual / noise + size / before * direction
    coefficients[used] = solution @ columns
    return coefficients
