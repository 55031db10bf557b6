"""Incremental Bi-2DPCA: a mean patch, and the few row and column patterns that vary about it."""

import numpy as np

from bitrack_ros.core.stacks import RunningMean, left_scatter, right_scatter, times


class Bi2dpca(RunningMean):
    """A subspace of (rows, columns) patches: `A ≈ mean + L C Rᵀ`.

    `left_basis` is the paper's L (rows, rank), and `right_basis` its R (columns, rank).
    """

    def __init__(self, patches: np.ndarray, rank: int) -> None:
        rows, columns = patches.shape[1:]
        super().__init__((rows, columns))
        self.rank = rank
        self.right_scatter = np.zeros((columns, columns))
        self.left_scatter = np.zeros((rows, rows))
        self.learn(patches)

    def learn(self, patches: np.ndarray, forgetting: float = 1.0) -> None:
        """Algorithm 2: takes in (m, rows, columns) patches."""
        old = forgetting * self.count
        deviations = self.absorb(patches, forgetting)

        added = right_scatter(deviations)
        self.right_scatter = (old * self.right_scatter + added) / self.count  # G, Eq 29
        self.right_variances, self.right_basis = _principal_axes(self.right_scatter, self.rank)

        added = left_scatter(times(deviations, self.right_basis))
        self.left_scatter = (old * self.left_scatter + added) / self.count  # F, Eq 32
        self.left_variances, self.left_basis = _principal_axes(self.left_scatter, self.rank)

    def project(self, deviations: np.ndarray) -> np.ndarray:
        """Eq 9: the coefficients C (n, rank, rank) of patches less the mean."""
        return self.left_basis.T @ times(deviations, self.right_basis)

    def reconstruct(self, coefficients: np.ndarray) -> np.ndarray:
        """`L C Rᵀ` (n, rows, columns), without the mean."""
        return times(self.left_basis @ coefficients, self.right_basis.T)

    @property
    def noise_variance(self) -> float:
        """Eq 21's σ²: what the discarded axes carry."""
        discarded = self.left_variances[self.rank :], self.right_variances[self.rank :]
        return float(sum(variances.mean() for variances in discarded))

    def energy(self, coefficients: np.ndarray) -> np.ndarray:
        """Eq 21's second factor as a cost (n,): how unusual the coefficients are."""
        variances = self.left_variances[: self.rank, None] + self.right_variances[: self.rank]
        return 0.5 * (coefficients**2 / variances).sum(axis=(1, 2))


def _principal_axes(scatter: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """All variances, largest first and never zero, and the first `rank` axes as columns."""
    variances, axes = np.linalg.eigh(scatter)
    return np.maximum(variances[::-1], 1e-8), axes[:, : -rank - 1 : -1].astype(np.float32)
