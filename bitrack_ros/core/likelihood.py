"""How unlikely candidates are under Bi-2DPCA, as costs: minus the logarithm of a likelihood."""

import cv2
import numpy as np

from bitrack_ros.core.sparse import SparseCode
from bitrack_ros.core.subspace import Bi2dpca

ENERGY_WEIGHT = 4.0
"""At the paper's 1, a smooth patch that the axes can draw beats a partly hidden target."""


def template_costs(patches: np.ndarray, template: np.ndarray, limit: float) -> np.ndarray:
    """(n,): absolute differences of 8-bit patches from a template of values from 0 to 1.

    No pixel counts for more than `limit`.
    """
    flat = patches.reshape(len(patches), -1)
    template = np.clip(template * 255 + 0.5, 0, 255).astype(np.uint8).reshape(1, -1)
    differences = cv2.absdiff(flat, cv2.repeat(template, len(flat), 1))
    cv2.threshold(differences, limit * 255, 0, cv2.THRESH_TRUNC, differences)
    return np.einsum("ni->n", differences, dtype=np.int32)  # type: ignore[arg-type]


def residual_costs(code: SparseCode, sparsity: float) -> np.ndarray:
    """Eq 20 (n,): the coding's objective, in which an error beyond 3λ counts as one of 3λ."""
    excess = np.maximum(np.abs(code.outliers) - 2 * sparsity, 0)
    return code.objective - sparsity * excess.sum(axis=(1, 2))


def energy_costs(subspace: Bi2dpca, code: SparseCode, sparsity: float) -> np.ndarray:
    """Eq 21 (n,): the distance from the subspace, and that from its centre within it."""
    residual = residual_costs(code, sparsity) / subspace.noise_variance
    return residual + ENERGY_WEIGHT * subspace.energy(code.coefficients)
