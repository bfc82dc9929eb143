"""Readers turn files and Python objects into documents. `formats` has a row for each."""
