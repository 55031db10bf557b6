"""The sparse error image: what a subspace cannot explain, without letting that bend the fit."""

from typing import NamedTuple

import numpy as np

from bitrack_ros.core.subspace import Bi2dpca


class SparseCode(NamedTuple):
    """n patches, each split as `mean + L C Rᵀ + O + small noise`."""

    coefficients: np.ndarray
    """C: (n, rank, rank)."""
    outliers: np.ndarray
    """O: (n, rows, columns), zero where the subspace explains the pixel."""
    objective: np.ndarray
    """(n,): `½‖noise‖² + λ‖O‖₁`, the Huber loss of the residual."""


def sparse_code(
    subspace: Bi2dpca,
    patches: np.ndarray,
    sparsity: float,
    iterations: int = 10,
    tolerance: float = 1e-3,
    expected: np.ndarray | None = None,
) -> SparseCode:
    """Algorithm 1 on (n, rows, columns) patches at once. `sparsity` is λ.

    O starts at zero or, to converge in fewer steps, as what stands out from an `expected` patch.
    """
    deviations = inliers = patches - subspace.mean
    if expected is not None:
        inliers = np.clip(patches - expected, -sparsity, sparsity) + (expected - subspace.mean)
    objective = np.full(len(patches), np.inf)
    for _ in range(iterations):
        coefficients = subspace.project(inliers)
        residuals = deviations - subspace.reconstruct(coefficients)
        noise = np.clip(residuals, -sparsity, sparsity)
        outliers = residuals - noise  # Soft thresholding.
        previous, objective = objective, np.einsum("nij,nij->n", noise, residuals - 0.5 * noise)
        if (previous - objective).max() < tolerance:
            break
        inliers = deviations - outliers
    return SparseCode(coefficients, outliers, objective)
