"""Two processes under torchrun, on the loopback address."""

import os
import subprocess
import sys

import torch

from passerby.detection.model import SHIPPED, read_model

# The command as users run it, which also writes down what each process saw and ended with.
SPY = """
import os, sys, torch
from passerby.cli.app import main
from passerby.training.learner import Learner

def step(self, batch, rate, plain=Learner.step):
    terms = plain(self, batch, rate)
    torch.save([batch[0], list(self.network.parameters())], f"{sys.argv[0]}.{os.environ['RANK']}")
    return terms

Learner.step = step
main()
"""


def test_two_processes_see_different_crops_and_learn_the_same_weights(photo_set, tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    launch = ["torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--local-addr=127.0.0.1"]
    train = ["train", photo_set, "-o", tmp_path / "m", "--crops=15", "--batch=2", "--workers=0", "--world=0"]
    report = subprocess.check_output(
        [sys.executable, "-m", *launch, "--rdzv-endpoint=127.0.0.1:0", tmp_path / "spy.py", *train],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        text=True,
    )
    (crops, weights), (other_crops, other_weights) = (torch.load(tmp_path / f"spy.py.{n}") for n in (0, 1))
    assert not torch.equal(crops, other_crops)
    torch.testing.assert_close(weights, other_weights, rtol=0, atol=0)
    assert report.count("Training on cpu in 2 processes") == 1 and report.count("Saved") == 2
    # A clip and two batches in each process: ten crops of 320 px.
    assert read_model(tmp_path / "m")[1].crops_seen == read_model(SHIPPED)[1].crops_seen + 16
