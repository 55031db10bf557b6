"""The judge's logistic weights, written by `benchmarks.default_tracker.fit`."""

# Still there, the same on structure alone; back again, the same on structure alone; the score.
WEIGHTS = {
    "peak": (1.28, 1.25, 2.66, 3.85, 2.44),
    "jump": (0.33, 0.0, 0.0, 0.0, 0.02),
    "resemblance": (-0.01, 2.91, 4.65, 4.06, 0.1),
    "colour_distance": (0.84, 0.0, 0.79, 0.0, 0.74),
    "margin": (3.36, 0.0, 2.04, 0.0, 4.54),
    "palette": (3.49, 0.0, 2.88, 0.0, 0.83),
    "peak less usual": (3.41, 6.53, 1.33, 2.32, 0.86),
    "jump less usual": (-1.04, 0.0, 0.0, 0.0, -0.73),
    "resemblance less usual": (-2.68, -0.32, 1.27, 1.05, -4.88),
    "colour_distance less usual": (-0.53, 0.0, -0.22, 0.0, -0.37),
    "margin less usual": (1.47, 0.0, -1.17, 0.0, 3.35),
    "palette less usual": (5.12, 0.0, 3.88, 0.0, 4.07),
    "hidden share": (0.45, 0.0, 0.0, 0.0, 0.15),
    "surprise": (-0.51, 0.0, 0.0, 0.0, -1.04),
    "constant": (3.03, 0.42, 4.03, 4.97, 4.64),
}
