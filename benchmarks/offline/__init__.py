"""Timings of decoding, bags, drawing and the command line, and the inputs that they use."""
