"""Scoring trackers on annotated footage: metrics, peers, the runner and the report."""
