"""A chunk of the sample, labelled by a union of intervals and cut where those end."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float

from vjax.problems._stream import Chunk


class Pieces(NamedTuple):
    """Stretches of the line, each of which may end in a point. Lengths are in units of 1/n."""

    edges: Float[Array, "pieces+1 trials"]  # measured from where the chunk begins
    weights: Float[Array, "pieces trials"]  # the errors added by taking the point in: 1, -1 or 0
    ends: Float[Array, "target_ends trials"]  # of the target, measured likewise

    @classmethod
    def of(cls, chunk: Chunk, target_ends: Array) -> "Pieces":
        """One piece per gap. `target_ends` are in increasing order."""
        ends = -chunk.origin(target_ends[:, None])
        is_one = False if chunk.flipped is None else chunk.flipped
        for end in ends:
            is_one ^= chunk.edges[1:] > end
        weights = jnp.where(is_one, -1.0, 1.0) * chunk.has_point
        return cls(chunk.edges, weights, jnp.clip(ends, 0, chunk.edges[-1]))

    def cut(self) -> "Pieces":
        """Add an edge at each end of the target, so that no piece straddles one."""
        edges, weights = self.edges, self.weights
        for end in self.ends:
            beyond = jnp.concatenate([edges[1:], jnp.full_like(edges[:1], jnp.inf)])
            own, previous = (jnp.pad(weights, (pad, (0, 0))) for pad in ((0, 1), (1, 0)))
            weights = jnp.where(beyond <= end, own, jnp.where(edges <= end, 0, previous))
            edges = jnp.concatenate([edges[:1], jnp.clip(end, edges, beyond)])
        return Pieces(edges, weights, self.ends)

    def covered(self, place: Array) -> Array:
        """The length of the target between the chunk's beginning and `place`."""
        pairs = zip(self.ends[::2], self.ends[1::2], strict=True)
        return sum((jnp.clip(place, low, high) - low for low, high in pairs), 0 * place)

    def mistakes(self, left: Array, right: Array) -> Float[Array, "pieces 2 trials"]:
        """The length on which answering 0, and answering 1, would differ from the target."""
        covered = self.covered(right) - self.covered(left)
        return jnp.stack([covered, right - left - covered], axis=1)
