"""A `track` command that is stopped halfway and given again."""

import signal
from unittest.mock import patch

import passerby
from passerby import stopping
from passerby.tracking.follow import Follower


def resumed_and_whole(cli, *arguments, frames):
    """The tracked people of a run that was stopped after that many frames, and of an uninterrupted one."""
    track = ["track", *arguments, "--no-video", "--threads", 1, "-o"]
    with (
        patch.object(Follower, "add", autospec=True, side_effect=Follower.add) as add,
        stopping.when(lambda: signal.SIGINT * (add.call_count >= frames)),
    ):
        assert cli(*track, "out").code == 130
    assert "Went on from frame" in cli(*track, "out").out and cli(*track, "whole").code == 0
    return passerby.load("out").people, passerby.load("whole").people
