import numpy as np

from wizard_train import Network


def bids(view):
    return {"table": view.bids, "choices": np.ones((view.legal.sum(), 1))}


class Counting(Network):
    inputs = ("features", "history")

    def encode(self, batch):
        return super().encode(batch) + batch.inputs["history"].float().mean((1, 2))[:, None]
