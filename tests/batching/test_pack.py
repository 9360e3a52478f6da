import datetime

import numpy as np
import pandas as pd
import pytest

import vjax


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "site": pd.Categorical(rng.choice(["c", "a", "b"], 40), ["c", "unused", "b", "a"]),
            "run": rng.integers(2, size=40),
            "t": rng.permutation(40),
            "x": np.where(rng.random(40) < 0.2, np.nan, rng.normal(size=40)),
            "count": pd.array([None if i % 7 == 0 else i for i in range(40)], "Int64"),
            "name": "text",
        },
        index=np.zeros(40, int),
    )
    frame.loc[(frame["site"] == "b") & (frame["run"] == 1), "x"] = np.nan
    return frame


@pytest.mark.parametrize("by", ["site", ["run", "site"]])
@pytest.mark.parametrize("sort_by", [None, "t"])
def test_groups_are_those_of_pandas(frame, by, sort_by):
    data = vjax.pack(frame, by=by, sort_by=sort_by)
    groups = list((frame.sort_values(sort_by) if sort_by else frame).groupby(by, observed=True))
    assert (len(data), list(data.index)) == (len(groups), [key for key, _ in groups])
    for member, (_, group) in enumerate(groups):
        np.testing.assert_array_equal(data[["t", "x"]][member], group[["t", "x"]])
        np.testing.assert_array_equal(frame["t"].iloc[data.rows[member]], group["t"])


def test_more_groups_than_sixteen_bits_can_count():
    keys = np.random.default_rng(0).integers(200_000, size=150_000)
    data = vjax.pack(pd.DataFrame({"key": keys}), by="key")
    np.testing.assert_array_equal(data.rows.values, np.argsort(keys, kind="stable"))


@pytest.mark.parametrize(
    "function", [lambda x, count, mask: (x * count * mask).sum(), lambda x, count: x @ count]
)
def test_gaps_in_any_column_are_masked_or_dropped(frame, function):
    data = vjax.pack(frame, by=["site", "run"])
    products = frame.assign(product=frame["x"] * frame["count"])
    expected = products.groupby(["site", "run"], observed=True)["product"].sum()
    found = vjax.batch(function)(data["x"], data["count"])
    np.testing.assert_allclose(found, expected.to_numpy(float), rtol=1e-12)


def test_masked_gaps_keep_their_place_and_stay_gaps(frame):
    data = vjax.pack(frame, by="site")
    masks = vjax.batch(lambda both, mask: mask)(data[["x", "count"]])
    is_whole = frame[["x", "count"]].notna().all(axis=1).to_numpy()
    np.testing.assert_array_equal(masks.values, is_whole[data.rows.values])
    counts = vjax.batch(lambda flags, mask: mask.sum())(masks)
    assert counts.tolist() == [mask.sum() for mask in masks]


@pytest.mark.parametrize(
    ("column", "first", "dtype"),
    [
        (pd.array([True, None], "boolean"), True, bool),
        (pd.array([2**60 + 1, None], "Int64"), 2**60 + 1, np.int64),
        (pd.array([1.5, None], "Float32"), 1.5, float),
        (pd.Categorical([2.5, None]), 2.5, float),
        (np.array([0.1, None], object), 0.1, float),
        (np.array([True, None], object), True, bool),
        (pd.to_datetime(["1970-01-02 00:00:00.25", None]), 86_400.25, float),
        (pd.to_datetime(["1970-01-02 01:00+01:00", None]), 86_400, float),
        (np.array(["2500-01-01", "NaT"], "datetime64[s]"), 16_725_225_600, float),
        ([datetime.date(1970, 1, 3), None], 172_800, float),
        (pd.to_timedelta(["90s", None]), 90, float),
    ],
)
def test_column_types(column, first, dtype):
    values = vjax.pack(pd.DataFrame({"key": 0, "column": column}), by="key")["column"]
    assert (values[0][0], values[0].dtype, values.gaps.tolist()) == (first, dtype, [False, True])


def test_index_levels_are_columns_and_later_edits_are_not_seen(frame):
    indexed = frame.set_index(["site", "t"])
    data, expected = vjax.pack(indexed, by="site"), vjax.pack(frame, by="site")
    indexed.iloc[:, 0] = 9
    np.testing.assert_array_equal(data[["t", "run"]].values, expected[["t", "run"]].values)


def test_bad_frames_and_names_are_refused(frame):
    data = vjax.pack(frame, by="run")
    for attempt, message in [
        (lambda: data["name"], "'name' holds text"),
        (lambda: data[["x", "site"]], "'site' holds text"),
        (lambda: data["cuont"], "did you mean 'count'"),
        (lambda: vjax.pack(frame, by="sit"), "did you mean 'site'"),
        (lambda: vjax.pack(frame, by="run", sort_by="when"), "no column 'when'"),
        (lambda: vjax.pack(frame, by=[]), "at least one column"),
        (lambda: vjax.pack(frame, by=["run", "count"]), "'count' is missing in 6"),
        (lambda: vjax.pack(frame[:0], by="run"), "no rows"),
        (lambda: vjax.pack(frame[["run", "x", "x"]], by="run")["x"], "several columns"),
        (lambda: vjax.pack({"run": [1]}, by="run"), "must be a pandas DataFrame"),
    ]:
        with pytest.raises(ValueError, match=message):
            attempt()
