"""Incremental 2D-LDA: the row and column patterns that tell the object from the background."""

import numpy as np
import scipy.linalg

_RIDGE = 0.01
"""Added to the within-class scatter, as a share of its mean variance: it may be singular."""


class PatchClass:
    """The running mean and scatters of one class of (rows, columns) patches."""

    def __init__(self, patches: np.ndarray) -> None:
        rows, columns = patches.shape[1:]
        self.count = 0.0
        self.mean = np.zeros((rows, columns), np.float32)
        self.right_scatter = np.zeros((columns, columns))
        """`Σ(A−mean)ᵀ(A−mean)`."""
        self.left_scatter = np.zeros((rows, rows))
        """`Σ(A−mean)(A−mean)ᵀ`."""
        self.add(patches)

    def add(self, patches: np.ndarray, forgetting: float = 1.0) -> None:
        """Takes in (m, rows, columns) patches. Without forgetting, this equals the batch result."""
        old, new = forgetting * self.count, len(patches)
        self.count = old + new
        batch_mean = patches.mean(axis=0)
        shift = batch_mean - self.mean
        spread = np.concatenate([patches - batch_mean, [shift * np.sqrt(old * new / self.count)]])
        self.mean = (self.mean + shift * (new / self.count)).astype(np.float32)
        rows, columns = np.concatenate(spread, axis=0), np.concatenate(spread, axis=1)
        self.right_scatter = forgetting * self.right_scatter + rows.T @ rows
        self.left_scatter = forgetting * self.left_scatter + columns @ columns.T


class Lda2d:
    """Two classes, each a Gaussian of unit covariance about its projected mean."""

    def __init__(
        self, positives: np.ndarray, negatives: np.ndarray, rank: int, sides: str = "both"
    ) -> None:
        self.rank, self.sides = rank, sides
        self.target, self.background = PatchClass(positives), PatchClass(negatives)
        self._solve()

    def learn(self, positives: np.ndarray, negatives: np.ndarray, forgetting: float = 1.0) -> None:
        self.target.add(positives, forgetting)
        self.background.add(negatives, forgetting)
        self._solve()

    def project(self, patches: np.ndarray) -> np.ndarray:
        """(n, rows, columns) patches as flat features (n, k)."""
        if self.sides != "columns":
            patches = patches @ self.right_axes
        if self.sides != "rows":
            patches = self.left_axes.T @ patches
        return patches.reshape(len(patches), -1)

    def distances(self, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each patch's squared distance from the object's mean, and from the background's."""
        features = self.project(patches)
        target, background = self.project(np.stack([self.target.mean, self.background.mean]))
        return ((features - target) ** 2).sum(axis=1), ((features - background) ** 2).sum(axis=1)

    def _solve(self) -> None:
        target, background = self.target, self.background
        gap = (target.mean - background.mean).astype(np.float64)
        if self.sides != "columns":
            within = target.right_scatter + background.right_scatter
            self.right_axes = _discriminant_axes(gap.T @ gap, within, self.rank)
        if self.sides != "rows":
            within = target.left_scatter + background.left_scatter
            self.left_axes = _discriminant_axes(gap @ gap.T, within, self.rank)


def _discriminant_axes(between: np.ndarray, within: np.ndarray, rank: int) -> np.ndarray:
    """Φ: the top solutions of `S_b φ = λ S_w φ`, of unit length. S_b's scale changes none."""
    ridge = _RIDGE * np.trace(within) / len(within) + 1e-6
    _, axes = scipy.linalg.eigh(between, within + ridge * np.eye(len(within)), check_finite=False)
    axes = axes[:, : -rank - 1 : -1]
    return (axes / np.linalg.norm(axes, axis=0)).astype(np.float32)
