"""The parts that only the default method, `methods.fusion`, uses."""
