"""Model selection in tuned NumPy and in Numba. Each takes a share of the data sets.

Like vjax, they work in float64, fit an intercept and give every candidate's score. They leave out
its checks of rank and precision, its statuses and its models.
"""

import math

import numba
import numpy as np

kernel = numba.njit(nogil=True, fastmath=True, error_model="numpy")


def chunks(size, *arrays):
    for start in range(0, len(arrays[0]), size):
        yield slice(start, start + size), *(array[start : start + size] for array in arrays)


def polynomial_numpy(xs, ys, terms, size=40):
    """Batched QR of a Chebyshev basis, in buffers that stay in the cache."""
    n, scores, sums = xs.shape[1], np.empty((len(xs), terms)), np.tri(terms)
    basis, scratch, residuals, freedom = np.ones((4, size, terms, n))
    for rows, x, y in chunks(size, xs, ys):
        low, high = x.min(1, keepdims=True), x.max(1, keepdims=True)
        twice = (4 * x - 2 * (low + high)) / (high - low)
        basis[:, 1] = twice / 2
        for k in range(2, terms):
            np.multiply(twice, basis[:, k - 1], out=basis[:, k])
            basis[:, k] -= basis[:, k - 2]
        # Q from the inverse of R is quicker than having LAPACK form it.
        q = np.matmul(np.linalg.inv(np.linalg.qr(basis.mT, "r")).mT, basis.copy(), out=scratch)
        np.matmul(sums * (q @ y[..., None]).mT, q, out=residuals)
        np.matmul(sums, np.square(q, out=q), out=freedom)
        residuals -= y[:, None]
        freedom -= 1
        residuals /= freedom
        scores[rows] = np.vecdot(residuals, residuals) / n
    return scores


@kernel
def polynomial_numba(xs, ys, terms):
    """vjax's own recurrence."""
    n, scores = xs.shape[1], np.empty((len(xs), terms))
    p, previous, residual, freedom = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    for s in range(len(xs)):
        t = xs[s] - xs[s].mean()
        p[:], previous[:], freedom[:], last = 1, 0, 1, 1.0
        for i in range(n):
            residual[i] = ys[s, i]
        for k in range(terms):
            square = moment = overlap = total = 0.0
            for i in range(n):
                square += p[i] ** 2
                moment += t[i] * p[i] ** 2
                overlap += residual[i] * p[i]
            for i in range(n):
                residual[i] -= overlap / square * p[i]
                freedom[i] -= p[i] ** 2 / square
                total += (residual[i] / freedom[i]) ** 2
                previous[i] = (t[i] - moment / square) * p[i] - square / last * previous[i]
            p, previous, last, scores[s, k] = previous, p, square, total / n
    return scores


def ridge_numpy(xs, ys, gammas, size=8):
    """Batched eigh of the Gram matrices."""
    _, n, d = xs.shape
    scores, mean = np.empty((len(xs), len(gammas))), np.full((1, n), 1 / n)
    centred, along = np.empty((size, n, d)), np.empty((size, d, n))
    residuals, freedom = np.empty((2, size, len(gammas), n))
    for rows, x, y in chunks(size, xs, ys):
        np.subtract(x, mean @ x, out=centred)
        y = y - y.mean(1, keepdims=True)
        values, directions = np.linalg.eigh(centred.mT @ centred)
        np.matmul(directions.mT, centred.mT, out=along)
        inverses = 1 / (values[:, None] + gammas[:, None])
        np.matmul(inverses * (along @ y[..., None]).mT, along, out=residuals)
        np.matmul(inverses, np.square(along, out=along), out=freedom)
        residuals -= y[:, None]
        freedom -= 1 - 1 / n
        residuals /= freedom
        scores[rows] = np.vecdot(residuals, residuals) / n
    return scores


@kernel
def ridge_numba(xs, ys, gammas):
    _, n, d = xs.shape
    scores, mean, x = np.empty((len(xs), len(gammas))), np.full(n, 1 / n), np.empty((n, d))
    for s in range(len(xs)):
        centre, y = mean @ xs[s], ys[s] - ys[s].mean()
        for i in range(n):
            for j in range(d):
                x[i, j] = xs[s, i, j] - centre[j]
        values, directions = np.linalg.eigh(x.T @ x)
        along = directions.T @ x.T
        inverses = 1 / (values + gammas.reshape(-1, 1))
        fitted, leverages = (inverses * (along @ y)) @ along, inverses @ (along * along)
        for g in range(len(gammas)):
            total = 0.0
            for i in range(n):
                total += ((y[i] - fitted[g, i]) / (1 - 1 / n - leverages[g, i])) ** 2
            scores[s, g] = total / n
    return scores


def stepwise_numpy(xs, ys, terms, size=100):
    """The empirical risks of forward selection, with downdated norms and one product a step."""
    _, n, _ = xs.shape
    risks, members = np.empty((len(xs), terms + 1)), np.arange(size)
    x, q, mean = np.empty((size, *xs.shape[1:])), np.empty((size, terms, n)), np.full((1, n), 1 / n)
    for rows, raw, y in chunks(size, xs, ys):
        np.subtract(raw, mean @ raw, out=x)
        residual = y - y.mean(1, keepdims=True)
        outside, overlaps = np.einsum("snd,snd->sd", x, x), (residual[:, None] @ x)[:, 0]
        risks[rows, 0] = np.vecdot(residual, residual) / n
        for k in range(terms):
            best = (overlaps**2 / outside).argmax(1)
            column = x[members, :, best]
            column -= ((q[:, :k] @ column[..., None]).mT @ q[:, :k])[:, 0]
            q[:, k] = column = column / np.sqrt(np.vecdot(column, column))[:, None]
            along, amplitude = (column[:, None] @ x)[:, 0], np.vecdot(column, residual)[:, None]
            residual -= amplitude * column
            overlaps -= amplitude * along
            outside -= along**2
            outside[members, best] = np.inf
            risks[rows, k + 1] = np.vecdot(residual, residual) / n
    return risks


@kernel
def stepwise_numba(xs, ys, terms):
    _, n, d = xs.shape
    risks, mean = np.empty((len(xs), terms + 1)), np.full(n, 1 / n)
    x, q, along, column = np.empty((n, d)), np.empty((terms, n)), np.empty((terms, d)), np.empty(n)
    for s in range(len(xs)):
        centre, residual, outside = mean @ xs[s], ys[s] - ys[s].mean(), np.zeros(d)
        for i in range(n):
            for j in range(d):
                x[i, j] = xs[s, i, j] - centre[j]
                outside[j] += x[i, j] ** 2
        overlaps, risks[s, 0] = residual @ x, residual @ residual / n
        for k in range(terms):
            best, most = 0, -1.0
            for j in range(d):
                if overlaps[j] ** 2 > most * outside[j]:
                    best, most = j, overlaps[j] ** 2 / outside[j]
            for i in range(n):
                column[i] = x[i, best]
            for m in range(k):
                for i in range(n):
                    column[i] -= along[m, best] * q[m, i]
            gain = 1 / math.sqrt(column @ column)
            amplitude = gain * (column @ residual)
            for i in range(n):
                q[k, i] = gain * column[i]
                residual[i] -= amplitude * q[k, i]
            np.dot(q[k], x, along[k])
            for j in range(d):
                overlaps[j] -= amplitude * along[k, j]
                outside[j] -= along[k, j] ** 2
            outside[best], risks[s, k + 1] = 1e100, residual @ residual / n
    return risks
