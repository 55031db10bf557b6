"""The tracker node in a process of its own, measured over DDS."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As in the node. numpy reads it on import.
