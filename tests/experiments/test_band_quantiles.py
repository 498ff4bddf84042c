import numpy as np
import pytest

from rlcourse import experiments


@pytest.mark.parametrize("shape", [(2, 1), (5, 64), (20, 300)])
@pytest.mark.parametrize("decimals", [0, 9])  # whole numbers give many ties
def test_a_band_is_the_plain_percentile_bootstrap(shape, decimals):
    runs, n = np.random.default_rng(1).normal(size=shape).round(decimals), shape[0]
    runs[0, 7::50] = np.nan
    counts = np.random.default_rng(0).multinomial(n, np.full(n, 1 / n), 2000)
    band = experiments.band(runs)
    expected = np.quantile(counts @ runs / n, [0.025, 0.975], axis=0)
    np.testing.assert_allclose([band.low, band.high], expected, rtol=0, atol=1e-13)
