"""Every family from its definition. Each fit returns a function that predicts."""

import itertools

import numpy as np
from scipy import interpolate, optimize

from vjax.selection._folds import assign_folds


def least_squares(features, x, y, w, gamma=0.0):
    """The first feature is the constant, which is not penalised."""
    design = features(x)
    penalty = np.sqrt(gamma) * np.eye(design.shape[1])[1:]
    rows = np.vstack([np.sqrt(w)[:, None] * design, penalty])
    coefficients = np.linalg.lstsq(rows, np.append(np.sqrt(w) * y, 0 * penalty[:, 0]))[0]
    return lambda x: features(x) @ coefficients


def with_constant(columns):
    return np.column_stack([np.ones(len(columns)), columns])


def polynomial(degree, x, y, w):
    def features(x):
        x = x.reshape(len(x), -1)
        powers = itertools.product(range(degree + 1), repeat=x.shape[1])
        return np.column_stack([(x**p).prod(1) for p in powers if sum(p) <= degree])

    return least_squares(features, x, y, w)


def spline(terms, x, y, w, low=-1.0, high=1.0):
    def one(x):
        if terms <= 4:
            return x[:, None] ** np.arange(1, terms)
        knots = np.r_[[low] * 3, np.linspace(low, high, terms - 2), [high] * 3]
        return interpolate.BSpline.design_matrix(x, knots, 3, True).toarray()[:, 1:]

    def features(x):
        return with_constant(np.hstack([one(column) for column in x.reshape(len(x), -1).T]))

    return least_squares(features, x, y, w)


def ridge(gamma, x, y, w, terms=None):
    return least_squares(lambda x: with_constant(x[:, :terms]), x, y, w, gamma)


def ranked(terms, x, y, w):
    return ridge(0.0, x, y, w, terms)


def terms_by_penalty(parameter, x, y, w):
    return ridge(parameter["gamma"], x, y, w, parameter["terms"])


def ball(parameter, x, y, w):
    def excess(gamma):
        values = ridge(gamma, x, y, w)(np.vstack([0 * x[0], np.eye(x.shape[1])]))
        return np.linalg.norm(values[1:] - values[0]) - parameter["radius"]

    return ridge(optimize.brentq(excess, 0, 1e6, xtol=1e-13) if excess(0) > 0 else 0, x, y, w)


def components_of(all_x, all_w):
    directions = np.linalg.eigh(np.cov(all_x.T, aweights=all_w))[1][:, ::-1]

    def components(count, x, y, w):
        return least_squares(lambda x: with_constant(x @ directions[:, :count]), x, y, w)

    return components


def stepwise(terms, x, y, w):
    def fit(columns):
        return least_squares(lambda x: with_constant(x[:, columns]), x, y, w)

    taken = []
    for _ in range(terms):
        rest = [j for j in range(x.shape[1]) if j not in taken]
        taken.append(min(rest, key=lambda j: w @ (y - fit([*taken, j])(x)) ** 2))
    return fit(taken)


def dealt(n, folds):
    """The library's default folds, which have a test of their own."""
    return np.asarray(assign_folds(np.ones(n, bool), folds, False, None, None))


def held_out_risk(fit, parameter, x, y, w, fold):
    errors = np.empty(len(y))
    for label in np.unique(fold):
        out = fold == label
        errors[out] = y[out] - fit(parameter, x[~out], y[~out], w[~out])(x[out])
    return np.average(errors**2, weights=w)
