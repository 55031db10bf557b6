"""Properties of boxes and poses, on any input."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitrack_ros import Estimate, InputError, Status
from bitrack_ros.core.geometry import Pose, checked_box, overlap, pose_matrices
from bitrack_ros.core.patches import cut

places, sides = st.floats(-2000, 2000), st.floats(1, 2000)
boxes = st.tuples(places, places, sides, sides)
poses = st.builds(Pose, places, places, sides, sides, st.floats(-3, 3), st.floats(-0.5, 0.5))
whole_boxes = st.tuples(*[st.integers(0, 30)] * 2, *[st.integers(1, 30)] * 2)


@given(boxes)
def test_a_box_survives_being_a_pose(box):
    assert Pose.of_box(box).box == pytest.approx(box, abs=1e-9)


@given(whole_boxes, whole_boxes)
def test_overlap_is_that_of_the_painted_pixels(first, second):
    painted = np.zeros((2, 60, 60), bool)
    for layer, (x, y, width, height) in zip(painted, (first, second), strict=True):
        layer[y : y + height, x : x + width] = True
    counted = painted.all(axis=0).sum() / painted.any(axis=0).sum()
    assert overlap(first, second) == pytest.approx(counted)


@given(poses)
def test_corners_have_the_poses_centre_width_and_turn(pose):
    estimate = Estimate.at(pose, 1.0, Status.TRACKING, np.zeros((2, 2), bool))
    across, down = estimate.corners[1] - estimate.corners[0]
    assert estimate.corners.mean(axis=0) == pytest.approx(pose[:2], abs=1e-6)
    assert math.hypot(across, down) == pytest.approx(pose.width)
    assert -math.atan2(down, across) == pytest.approx(estimate.theta, abs=1e-6)


@given(st.lists(poses, min_size=1, max_size=4))
def test_a_batch_of_matrices_equals_each_alone(several):
    batch = pose_matrices(np.array(several)).transpose(2, 0, 1)
    assert batch == pytest.approx(np.array([pose.matrix for pose in several]))


@given(poses)
def test_a_pose_kept_in_the_frame_is_a_box_that_could_be_given(pose):
    kept = pose.kept_in((48, 64))
    assert checked_box(kept.box, (48, 64)) == kept.box


@given(st.lists(st.floats() | places | st.integers() | st.text(max_size=2) | st.none(), max_size=5))
def test_anything_is_a_box_on_the_image_or_refused(values):
    try:
        box = checked_box(values, (480, 640))
    except InputError as error:
        assert "box" in str(error)
    else:
        assert overlap(box, (0, 0, 640, 480)) >= 0 and min(box[2:]) >= 1
        assert box[0] < 640 and box[1] < 480 and box[0] + box[2] > 0 and box[1] + box[3] > 0


@given(whole_boxes)
def test_cutting_an_upright_box_at_its_own_size_copies_its_pixels(box):
    x, y, width, height = box
    image = np.random.default_rng(0).integers(0, 256, (60, 60), np.uint8)
    patch = cut(image, Pose.of_box(box), (width, height))
    assert np.array_equal(patch, image[y : y + height, x : x + width])
