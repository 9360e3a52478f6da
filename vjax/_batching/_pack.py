"""A long data frame as a batch, with a member for each group of rows."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from vjax._batching._ragged import Ragged, offsets_of
from vjax._numerics import checks

if TYPE_CHECKING:
    import pandas as pd


class Groups:
    """The groups of a frame. Index it by a column, or a list of them, for an argument of `batch`.

    Attributes:
        index: The key of each group, in the order of the members.
        rows: For each group, the positions of its rows in the frame.
    """

    def __init__(self, frame: "pd.DataFrame", index: "pd.Index", rows: Ragged) -> None:
        self._frame, self.index, self.rows = frame, index, rows

    @property
    def lengths(self) -> np.ndarray:
        """The number of rows in each group, with its gaps."""
        return self.rows.lengths

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, names: Hashable | list[Hashable]) -> Ragged:
        """One column as a vector for each group, or a list of columns as a matrix for each."""
        order = self.rows.values
        columns = [_numbers(self._frame, name) for name in _names(self._frame, names, "the list")]
        if isinstance(names, list):
            values = np.stack([values for values, _ in columns], axis=1)
        else:
            values = columns[0][0]
        gaps = np.logical_or.reduce([gaps for _, gaps in columns])
        return Ragged(values[order], self.rows.offsets, gaps[order] if gaps.any() else None)

    def __repr__(self) -> str:
        return f"Groups({len(self):,} groups, {len(self._frame):,} rows, by {self.index.names})"


def pack(
    frame: "pd.DataFrame",
    by: Hashable | list[Hashable],
    *,
    sort_by: Hashable | list[Hashable] | None = None,
) -> Groups:
    """Split a long data frame into the members of a batch.

    A row that lacks a value in any column passed to `batch` is a gap. It is masked if the
    function takes a mask, and dropped if not. Times become seconds since 1970 in UTC, and
    durations become seconds.

    Args:
        frame: A pandas data frame, with a row for each observation. Named levels of its index
            count as columns.
        by: The column, or a list of columns, that tells the groups apart. Groups come in the
            order of their keys.
        sort_by: Columns that order the rows in each group. By default they keep their order.

    Examples:
        >>> import pandas as pd
        >>> data = pack(pd.DataFrame({"site": ["b", "a", "b"], "y": [1, 2, 3]}), by="site")
        >>> list(data.index), list(data["y"])
        (['a', 'b'], [array([2]), array([1, 3])])
    """
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        raise ValueError(f"frame must be a pandas DataFrame, got {type(frame).__name__}.")
    if not len(frame):
        raise ValueError("frame has no rows.")
    # Columns are converted when asked for, and must still match the rows as they are now.
    frame = frame.copy(deep=int(pd.__version__.split(".")[0]) < 3)
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    keys = _names(frame, by, "by")
    for name in keys:
        if missing := int(frame[name].isna().sum()):
            raise ValueError(
                f"the key column {name!r} is missing in {missing:,} of the rows; "
                "drop those rows or fill it in."
            )
    grouped = frame.groupby(keys, sort=True, observed=True)
    groups, sizes = grouped.ngroup().to_numpy(), grouped.size()
    if sort_by is None:
        order = _stable_order(groups)
    else:
        names = _names(frame, sort_by, "sort_by")
        order = frame[names].sort_values(names, kind="stable").index.to_numpy()
        order = order[_stable_order(groups[order])]
    return Groups(frame, sizes.index, Ragged(order, offsets_of(sizes.to_numpy())))


def _stable_order(groups: np.ndarray) -> np.ndarray:
    """NumPy sorts 16-bit integers by radix, several times faster than wider ones."""
    order = np.argsort(groups.astype(np.uint16), kind="stable")
    if groups.max() >= 2**16:
        order = order[_stable_order(groups[order] >> 16)]
    return order


def _names(frame: "pd.DataFrame", names: Any, what: str) -> list[Hashable]:
    names = names if isinstance(names, list) else [names]
    if not names:
        raise ValueError(f"{what} must name at least one column.")
    columns = frame.columns.tolist()
    for name in names:
        if not isinstance(name, Hashable) or name not in columns:
            hint = checks.suggestion(name, [str(column) for column in columns])
            raise ValueError(f"the frame has no column {name!r}; {hint}")
        if columns.count(name) > 1:
            raise ValueError(f"the frame has several columns named {name!r}; rename them.")
    return names


def _numbers(frame: "pd.DataFrame", name: Hashable) -> tuple[np.ndarray, np.ndarray]:
    """The values of a column, and which are missing."""
    import pandas as pd

    column = frame[name]
    gaps = column.isna().to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype == object:
        held = pd.api.types.infer_dtype(column)
        if held in ("date", "datetime"):
            column = pd.to_datetime(column, utc=True)
        elif held == "timedelta":
            column = pd.to_timedelta(column)
        elif held in ("decimal", "empty"):
            column = column.where(~gaps, np.nan).astype(np.float64)
        else:
            column = column.convert_dtypes()
    if column.dtype.kind == "M":
        epoch = pd.Timestamp(0, unit="s", tz=None if column.dt.tz is None else "UTC")
        column = column - epoch
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    kind = column.dtype.kind
    if kind == "f":
        values = column.to_numpy(np.float64, na_value=np.nan)
        return values, np.isnan(values)  # a nullable column can hold NaN beside NA
    if kind in "biu":
        dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
        return column.to_numpy(dtype, na_value=dtype.type(0)), gaps
    raise ValueError(
        f"column {name!r} holds text or other values that are not real numbers "
        f"({frame[name].dtype}); convert it with pandas.to_numeric, or encode it."
    )
