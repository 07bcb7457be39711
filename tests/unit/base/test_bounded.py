import random

import pytest

from vouchflow.base.bounded import Bounded


@pytest.mark.parametrize("seed", range(20))
def test_it_holds_the_latest_entries_that_fit(seed):
    dice, bounded, sizes = random.Random(seed), Bounded(most_entries=5, most_bytes=100), {}
    for _ in range(200):
        key, size = dice.randrange(12), dice.choice([0, 1, 20, 45, 100, 101])
        bounded.keep(key, size, size)

        sizes[key] = size
        endings = (dict(list(sizes.items())[start:]) for start in range(len(sizes) + 1))
        sizes = next(each for each in endings if len(each) <= 5 and sum(each.values()) <= 100)
        assert list(bounded.items()) == list(sizes.items())
