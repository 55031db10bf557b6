"""The tracker node in a process of its own, measured over DDS."""
