"""The judge's logistic weights, written by `benchmarks.default_tracker.fit`."""

# Still there, the same on structure alone; back again, the same on structure alone; the score.
WEIGHTS = {
    "peak": (1.82, 2.53, 3.14, 4.34, 2.11),
    "jump": (0.85, 0.0, 0.0, 0.0, -0.92),
    "resemblance": (0.75, 2.87, 3.87, 5.42, 5.18),
    "colour_distance": (0.51, 0.0, 0.34, 0.0, 0.95),
    "margin": (3.29, 0.0, 3.1, 0.0, 0.2),
    "palette": (3.41, 0.0, 3.24, 0.0, -1.44),
    "peak less usual": (3.84, 7.08, 1.04, 2.23, 2.28),
    "jump less usual": (-2.49, 0.0, 0.0, 0.0, 1.18),
    "resemblance less usual": (-2.33, -0.15, 0.7, 1.1, -4.24),
    "colour_distance less usual": (0.33, 0.0, -0.19, 0.0, 0.27),
    "margin less usual": (1.17, 0.0, 0.4, 0.0, -2.36),
    "palette less usual": (8.54, 0.0, 3.8, 0.0, 3.14),
    "hidden share": (-0.44, 0.0, 0.0, 0.0, -2.35),
    "surprise": (-0.33, 0.0, 0.0, 0.0, 0.17),
    "constant": (4.0, 1.97, 3.2, 4.24, 3.35),
}
