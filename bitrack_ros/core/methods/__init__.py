"""Tracking methods, each a short class that composes the parts in `core`."""
