"""Choose among fixed models on one test set, with a limit on the risk that survives the choice."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from vjax import bounds, capacity
from vjax._numerics import Numbers, Status, checks
from vjax._numerics.examples import MASK

if TYPE_CHECKING:
    import pandas as pd


class Certificate(eqx.Module):
    """What `certify` found. With probability 1 - eta, all of `limits` hold at once.

    Attributes:
        index: The model with the least limit, the first if several tie; -1 after bad input.
        upper: The limit on that model's risk.
        empirical_risks: Each model's mean loss.
        limits: The limit on each model's risk.
        n: The number of examples that counted.
        eta: The probability that any limit fails.
        is_binomial: Whether the limits are binomial ones; see `bound`.
        status: A `Status`. After ``BAD_INPUT`` the risks and the limits are NaN.
    """

    index: Array
    upper: Array
    empirical_risks: Array
    limits: Array
    n: Array
    eta: Array
    is_binomial: Numbers
    status: Array

    @property
    def bound(self) -> Any:
        """``"binomial"`` or ``"kl"``, by its name in `bounds`; an array of them for a batch."""
        names = np.where(self.is_binomial, "binomial", "kl")
        return names if self._batch else str(names)

    def to_frame(self) -> "pd.DataFrame":
        """A row per model. A batch has them for each ``member``, numbered in row-major order."""
        import pandas as pd

        models = self.limits.shape[-1]
        member, model = np.divmod(np.arange(self.limits.size), models)
        columns = {
            "model": model,
            "empirical_risk": np.ravel(self.empirical_risks),
            "upper": np.ravel(self.limits),
            "chosen": model == np.ravel(self.index)[member],
            "bound": np.ravel(self.bound)[member],
        }
        return pd.DataFrame(({"member": member} if self._batch else {}) | columns)

    def __repr__(self) -> str:
        if not all(map(eqx.is_array, vars(self).values())) or _is_traced(self):
            return eqx.tree_pformat(self)
        models = self.limits.shape[-1]
        if self._batch:
            bad = np.count_nonzero(self.status)
            return f"<Certificate: a batch {self._batch} of {models:,} models, {bad} bad>"
        if self.status != Status.OK:
            return f"<Certificate: none. {Status(int(self.status)).advice}>"
        return (
            f"<Certificate: model {self.index} of {models:,} has risk <= {self.upper:.4g} "
            f"(empirical {self.empirical_risks[self.index]:.4g}, n = {int(self.n):,}, "
            f"eta = {self.eta:.3g}, {self.bound})>"
        )

    @property
    def _batch(self) -> tuple[int, ...]:
        return self.limits.shape[:-1]


def certify(
    losses: Numbers,
    eta: Numbers = 0.05,
    *,
    max_loss: Numbers = 1.0,
    prior: Numbers = None,
    mask: Numbers = None,
    bound: str = "auto",
) -> Certificate:
    """Pick the best of several models on a test set, and limit its risk despite the choice.

    The winner's own test error is too low, because it won partly by luck. Here each model gets a
    share of `eta`, so with probability at least 1 - eta every model's limit holds, the winner's
    among them. The examples must be i.i.d., and no model may have been trained on them or
    proposed after a look at them. List every model that was tried, not only the good ones.

    Args:
        losses: A [models, examples] matrix, in [0, `max_loss`]. True counts as an error.
        eta: Probability that the guarantee fails.
        max_loss: The largest loss that is possible, not the largest that was seen.
        prior: A weight per model, fixed before the data; equal by default. `eta` is shared in
            proportion, so a favoured model has a tighter limit and may win with more errors.
            A model of weight 0 gets the limit `max_loss`.
        mask: False for examples to leave out, chosen without regard to their losses, which may
            be NaN.
        bound: ``"binomial"`` inverts the binomial tail, and is for losses that are 0 or
            `max_loss`. ``"kl"`` inverts Chernoff's bound, and is for any. ``"auto"`` takes the
            first if no loss in the matrix lies in between. Ask for ``"kl"`` if such losses are
            possible but so rare that a sample may have none.

    Returns:
        A `Certificate`. Bad values raise `ValueError`, or give ``Status.BAD_INPUT`` if traced.

    Examples:
        >>> errors = np.arange(1000) < np.array([[120], [100], [110]])
        >>> certificate = certify(errors)
        >>> certificate
        <Certificate: model 1 of 3 has risk <= 0.1221 (empirical 0.1, n = 1,000, eta = 0.05,
        binomial)>
        >>> certificate.to_frame().round(4)
           model  empirical_risk   upper  chosen     bound
        0      0            0.12  0.1437   False  binomial
        1      1            0.10  0.1221    True  binomial
        2      2            0.11  0.1329   False  binomial
    """
    checks.choice("bound", bound, ["auto", "binomial", "kl"])
    losses = _as_matrix(losses)
    models, examples = losses.shape
    eta = checks.LEVEL.store("eta", eta, scalar=True)
    max_loss = checks.LENGTH.store("max_loss", max_loss, scalar=True)
    mask = _weights("mask", MASK, mask, examples, "example")
    prior = _weights("prior", checks.SCALE, prior, models, "model")

    sample = _summarise(losses, mask, max_loss)
    if bound == "binomial":
        checks.require(
            sample.is_binary,
            "the binomial bound needs every loss to be 0 or max_loss; use bound='kl'.",
        )
    is_binomial = sample.is_binary if bound == "auto" else np.bool_(bound == "binomial")
    xp = _module(*sample, eta, prior)
    limits = max_loss * _limits(sample, is_binomial, eta, prior, examples)
    is_bad = xp.isnan(limits).any() | (is_binomial & ~sample.is_binary)
    limits = xp.where(is_bad, np.nan, limits)
    found = Certificate(
        index=xp.where(is_bad, -1, limits.argmin()),
        upper=limits.min(),
        empirical_risks=xp.where(is_bad, np.nan, max_loss * sample.shares),
        limits=limits,
        n=sample.n,
        eta=eta,
        is_binomial=is_binomial,
        status=xp.where(is_bad, Status.BAD_INPUT, Status.OK),
    )
    return jax.tree.map(lambda leaf: xp.asarray(leaf)[()], found)


class _Sample(NamedTuple):
    shares: Numbers  # each model's mean loss over max_loss; NaN if one of its losses is bad
    n: Numbers
    is_binary: Numbers


def _limits(
    sample: _Sample, is_binomial: Numbers, eta: Numbers, prior: Numbers, examples: int
) -> Numbers:
    """The limit on each model's risk over max_loss."""
    shares, n, _ = sample
    xp = _module(*sample, eta, prior)
    if prior is None:
        rules = capacity.Finite(len(shares))
    else:
        weights = _module(prior)
        scaled = prior / prior.max()
        log_prior = weights.log(weights.where(scaled == 0, 1, scaled))
        rules = capacity.Finite(log_size=weights.log(scaled.sum()) - log_prior)
    setting = {"n": n, "capacity": rules, "eta": eta}

    def by_kl() -> Numbers:
        return bounds.kl(shares, **setting)

    def by_binomial() -> Numbers:
        if prior is not None or len(shares) <= examples:
            return bounds.binomial(shares, **setting)
        # There are fewer counts of errors than models, so invert each count once.
        counts = _module(n)
        table = bounds.binomial(counts.minimum(np.arange(examples + 1) / n, 1), **setting)
        errors = xp.round(xp.nan_to_num(shares * n)).astype(int)
        return xp.where(xp.isnan(shares), np.nan, xp.asarray(table)[errors])

    if _is_traced(is_binomial):
        limits = lax.cond(is_binomial, by_binomial, by_kl)
    else:
        limits = by_binomial() if is_binomial else by_kl()
    return limits if prior is None else xp.where((prior == 0) & (limits >= 0), 1, limits)


def _summarise(losses: Numbers, mask: Numbers, max_loss: Numbers) -> _Sample:
    """All that is needed of the matrix. It may be large, so it stays where it is."""
    if _is_traced(losses):
        return _summarise_on_device(losses, mask, max_loss)
    if _is_traced((mask, max_loss)):
        return _summarise_on_device(jnp.array(losses), mask, max_loss)
    if isinstance(losses, jax.Array):
        with jax.core.eval_context():
            sample = _summarise_on_device(losses, mask, max_loss)
            if not np.isnan(sample.shares).any():
                return sample
    return _summarise_on_host(np.asarray(losses), mask, max_loss)


@jax.jit
def _summarise_on_device(losses: Array, mask: Array | None, max_loss: Array) -> _Sample:
    losses = losses.astype(jnp.promote_types(jnp.result_type(losses, float), jnp.float32))
    top = max_loss.astype(losses.dtype)
    n = jnp.asarray(losses.shape[1]) if mask is None else jnp.count_nonzero(mask)
    if mask is not None:
        losses = jnp.where(mask == 0, 0, losses * mask.astype(losses.dtype))
    totals = jnp.where((losses >= 0) & (losses <= top), losses, jnp.nan).sum(1)
    shares = totals / top / n
    is_binary = ~((losses > 0) & (losses < top)).any()
    return _Sample(jnp.where(shares > 1, 1, shares), n, is_binary)


def _summarise_on_host(losses: np.ndarray, mask: np.ndarray | None, max_loss: Numbers) -> _Sample:
    kept = losses if mask is None else losses.compress(mask > 0, axis=1)
    # In float32 the largest loss may round to just above max_loss.
    top = losses.dtype.type(max_loss) if losses.dtype == np.float32 else max_loss
    if not (kept.min() >= 0 and kept.max() <= top):
        raise ValueError(_first_bad_loss(losses, mask, top))
    is_binary = (losses.dtype.kind in "biu" and top == 1) or not any(
        ((part > 0) & (part < top)).any() for part in (kept[:1], kept)
    )
    n = kept.shape[1]
    shares = np.minimum(kept.sum(1, dtype=np.float64) / top / n, 1)
    return _Sample(shares, np.int64(n), np.bool_(is_binary))


def _first_bad_loss(losses: np.ndarray, mask: np.ndarray | None, top: Numbers) -> str:
    is_bad = ~((losses >= 0) & (losses <= top)) & (True if mask is None else mask > 0)
    model, example = np.unravel_index(is_bad.argmax(), losses.shape)
    value = float(losses[model, example])
    found = f"losses[{model}, {example}] is {value:.9g}"
    if math.isnan(value):
        return f"losses[{model}, {example}] is NaN; leave that example out with mask."
    if value < 0:
        return f"{found}, but no loss may be negative; pass losses, not scores."
    return (
        f"{found}, above max_loss = {top:g}; give the largest possible loss as max_loss, or clip "
        "an unbounded loss at a level fixed beforehand."
    )


def _as_matrix(losses: Any) -> Numbers:
    if not (isinstance(losses, np.ndarray) and losses.dtype.kind in "biuf"):  # spare it a copy
        losses = checks.as_array("losses", losses)
    if losses.ndim != 2 or not losses.size:
        raise ValueError(
            f"losses must be a [models, examples] matrix with at least one of each, got shape "
            f"{losses.shape}; pass one model as losses[None], and batch with vmap."
        )
    return losses


def _weights(name: str, check: checks.Check, value: Any, size: int, item: str) -> Numbers:
    if value is None:
        return None
    array = check.store(name, value)
    if array.shape != (size,):
        raise ValueError(
            f"{name} must have one entry per {item}, {size} in all, but has shape {array.shape}; "
            "losses is [models, examples]."
        )
    checks.require(array.any(), f"{name} leaves no {item}; at least one entry must not be 0.")
    return array


def _is_traced(tree: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def _module(*arrays: Numbers) -> Any:
    """NumPy unless JAX is needed, so that concrete input stays in float64."""
    return jnp if any(isinstance(array, jax.Array) for array in arrays) else np
