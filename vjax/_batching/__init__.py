"""One function over many data sets: stacked, listed, or in the groups of a data frame."""

from vjax._batching._batch import batch
from vjax._batching._pack import Groups, pack
from vjax._batching._ragged import Ragged

__all__ = ["Groups", "Ragged", "batch", "pack"]
