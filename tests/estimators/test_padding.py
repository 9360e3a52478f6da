import numpy as np

from vjax.estimators._padding import bucket, by_chunks


def test_small_data_share_a_length_and_large_data_waste_little():
    assert {bucket(n, 20) for n in range(2, 257)} == {256}
    assert {bucket(n, 20) for n in range(257, 513)} == {512}
    assert bucket(20, 5000) == 32
    sizes = np.arange(2**14 + 1, 2**20, 997)
    lengths = np.array([bucket(int(n), 3) for n in sizes])
    assert (sizes <= lengths).all()
    assert (lengths <= 1.125 * sizes).all()
    assert len(set(lengths)) == 6 * 8


def test_chunks_have_one_shape_and_cover_every_row():
    shapes = []

    def function(x, weights):
        shapes.append(x.shape)
        return x.sum(1), weights

    x, weights = np.arange(2000.0).reshape(1000, 2), np.arange(1000.0)
    sums, same = by_chunks(function, 128, x, weights)
    assert shapes == [(512, 2)] * 2
    np.testing.assert_array_equal(sums, x.sum(1))
    np.testing.assert_array_equal(same, weights)
