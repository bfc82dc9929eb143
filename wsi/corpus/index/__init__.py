"""The index: a corpus tokenised once into memory-mapped arrays."""
