import numpy as np
from sklearn.metrics import adjusted_rand_score

import wsi


def test_a_large_common_part_hides_no_sense(planted):
    def encoder(usages):
        random = np.random.default_rng(0)
        common, river, money = random.normal(size=(3, 200))
        meanings = np.where((usages["topic"] == "river").to_numpy()[:, None], river, money)
        return 5 * common + meanings + random.normal(size=meanings.shape)

    usages = wsi.induce(planted, "bank", method=wsi.ContextMethod(encoder=encoder)).usages
    assert adjusted_rand_score(usages["topic"], usages["sense"]) == 1


def test_noise_around_a_common_part_is_one_sense(planted):
    def encoder(usages):
        return 5 + np.random.default_rng(0).normal(size=(len(usages), 200))

    assert len(wsi.induce(planted, "bank", method=wsi.ContextMethod(encoder=encoder))["bank"]) == 1
