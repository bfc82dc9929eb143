"""Clusterers: arrays or a graph in, labels out. Nothing here knows about text."""
