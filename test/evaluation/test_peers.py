from pathlib import Path

import cv2
import numpy as np
import pytest

from bitrack_ros import BitrackError, Status
from bitrack_ros.core.geometry import overlap
from bitrack_ros.evaluation.peer_names import PEERS, WEIGHTS_VARIABLE
from bitrack_ros.evaluation.peers import Peer
from bitrack_ros.media.scene import Scene

WEIGHTS = Path(__file__).parents[3] / "shared" / "peers"
SCENE = Scene(size=(320, 240))


def available(name):
    try:
        return Peer(name, WEIGHTS)
    except BitrackError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("name", PEERS)
def test_each_peer_follows_a_plain_target_in_grey(name):
    peer = available(name)
    peer.init(SCENE.image(0)[..., 1], SCENE.box(0))
    for index in (4, 8, 12):
        estimate = peer.update(SCENE.image(index)[..., 1])
    assert overlap(estimate.box, SCENE.box(12)) > 0.65 > overlap(SCENE.box(0), SCENE.box(12))
    assert 0 < estimate.score <= 1


def test_a_peer_that_reports_failure_keeps_its_last_box():
    peer = available("kcf")
    peer.init(SCENE.image(0), SCENE.box(0))
    last = peer.update(SCENE.image(1))
    covered = peer.update(np.zeros_like(SCENE.image(0)))
    assert (covered.status, covered.box, covered.score) == (Status.LOST, last.box, 0)


@pytest.mark.skipif(not hasattr(cv2, "TrackerNano_create"), reason="this OpenCV has no NanoTrack")
def test_missing_weights_say_where_to_get_them(tmp_path, monkeypatch):
    monkeypatch.setenv(WEIGHTS_VARIABLE, str(tmp_path))
    with pytest.raises(
        BitrackError, match=f"in {tmp_path}: download from .*SiamTrackers.*--weights"
    ):
        Peer("nano")


def test_a_missing_opencv_build_says_which_to_install(monkeypatch):
    monkeypatch.delattr(cv2, "TrackerCSRT_create", raising=False)
    with pytest.raises(BitrackError, match="opencv-contrib-python-headless"):
        Peer("csrt")
