"""The peers and their files, apart from their code so that `--help` need not load OpenCV."""

WEIGHTS_VARIABLE = "BITRACK_WEIGHTS"

WEIGHT_FILES: dict[str, dict[str, str]] = {
    "nano": {"backbone": "nanotrack_backbone_sim.onnx", "neckhead": "nanotrack_head_sim.onnx"},
    "vit": {"net": "object_tracking_vittrack_2023sep.onnx"},
    "csrt": {},
    "kcf": {},
}
"""For each peer, OpenCV's parameters and the files that they name."""

PEERS = tuple(WEIGHT_FILES)
