"""Fine position, size, aspect and rotation, by fitting the target's patch to a Bi-2DPCA model."""

import math

import cv2
import numpy as np

from bitrack_ros.core.geometry import Pose
from bitrack_ros.core.patches import PATCH_SHAPE, PATCH_SIDE, cut, to_grey
from bitrack_ros.core.sparse import sparse_code
from bitrack_ros.core.subspace import Bi2dpca

_RANK = 4
_SPARSITY = 0.5
_FORGETTING = 0.9
_FIRST_WEIGHT = 10
_STEPS = 2
_DAMPING = 0.02
_DOUBTED, _TRUSTED = 0.72, 0.87
"""Correlation with the mean patch: a target that bends or turns away stays under the first."""
_REACH = 0.25
_NEIGHBOURHOOD = 9
_USE_CODE = 1

_ALL = np.ones(PATCH_SHAPE, np.float32)
_RIM = np.ones((5, 5), np.uint8)
_ACROSS, _DOWN = np.meshgrid(*[np.linspace(-0.5, 0.5, PATCH_SIDE, dtype=np.float32)] * 2)


class Aligner:
    """Gauss-Newton steps on the sparse coding's objective, so hidden pixels do not pull."""

    def __init__(self, frame: np.ndarray, pose: Pose) -> None:
        self._subspace = Bi2dpca(np.array([_texture(frame, pose)] * _FIRST_WEIGHT), _RANK)
        self._prepare(pose)

    def refine(self, frame: np.ndarray, pose: Pose, hidden: np.ndarray | None = None) -> Pose:
        """The better pose, as far as the fit can be trusted."""
        visible = _ALL if hidden is None else 1 - cv2.dilate(hidden.astype(np.float32), _RIM)
        fitted, patch = pose, _texture(frame, pose)
        fit = self._correlation(patch, visible)
        if fit < _DOUBTED - _REACH:
            return pose
        model = self._subspace.mean
        if _USE_CODE:
            code = sparse_code(self._subspace, patch[None], _SPARSITY, iterations=2)
            model = model + self._subspace.reconstruct(code.coefficients)[0]
        for step in range(_STEPS):
            if step:
                patch = _texture(frame, fitted)
            fitted = self._step(fitted, model - patch, visible)
        fit = self._correlation(patch, visible)
        trust = min(max((fit - _DOUBTED) / (_TRUSTED - _DOUBTED), 0.0), 1.0)
        return Pose(*(old + trust * (new - old) for old, new in zip(pose, fitted, strict=True)))

    def learn(self, frame: np.ndarray, pose: Pose) -> None:
        self._subspace.learn(_texture(frame, pose)[None], _FORGETTING)
        self._prepare(pose)

    def _prepare(self, pose: Pose) -> None:
        """How the mean patch changes with x, y, size, aspect, rotation and contrast."""
        mean, aspect = self._subspace.mean, pose.width / pose.height
        dx = cv2.Sobel(mean, cv2.CV_32F, 1, 0, ksize=1, scale=PATCH_SIDE / 2)
        dy = cv2.Sobel(mean, cv2.CV_32F, 0, 1, ksize=1, scale=PATCH_SIDE / 2)
        widen, heighten = dx * _ACROSS, dy * _DOWN
        turn = dx * _DOWN / aspect - dy * _ACROSS * aspect
        slopes = [dx, dy, widen + heighten, (widen - heighten) / 2, turn, mean]
        self._slopes = np.array(slopes).reshape(len(slopes), -1)

    def _step(self, pose: Pose, residual: np.ndarray, visible: np.ndarray) -> Pose:
        weighted = self._slopes * (visible / (1 + (residual / _SPARSITY) ** 2)).ravel()
        curvature = weighted @ self._slopes.T
        curvature.flat[:: len(curvature) + 1] += _DAMPING * curvature[2, 2] + 1e-3
        solution = cv2.solve(curvature, weighted @ residual.ravel(), flags=cv2.DECOMP_CHOLESKY)[1]
        across, down, size, aspect, turn, _ = solution.ravel().clip(-0.2, 0.2).tolist()
        pose = pose.moved(across, down)._replace(theta=pose.theta + turn)
        return pose.grown(math.exp(size + aspect / 2), math.exp(size - aspect / 2))

    def _correlation(self, patch: np.ndarray, visible: np.ndarray) -> float:
        patch, mean = patch * visible, self._subspace.mean * visible
        return float(np.vdot(patch, mean)) / (cv2.norm(patch) * cv2.norm(mean) + 1e-6)


def _texture(frame: np.ndarray, pose: Pose) -> np.ndarray:
    """The grey patch with local brightness and contrast taken out, so that light does not count."""
    near = _NEIGHBOURHOOD, _NEIGHBOURHOOD
    patch = cv2.GaussianBlur(to_grey(cut(frame, pose, PATCH_SHAPE)), (3, 3), 0)
    patch -= cv2.blur(patch, near)
    contrast = np.sqrt(np.abs(cv2.blur(patch * patch, near)))
    return patch / (contrast + np.float32(0.3 * cv2.norm(patch) / PATCH_SIDE + 1 / 255))
