"""Entries as plain data, and describing, editing, storing and tagging with them."""
