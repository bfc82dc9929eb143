"""Where work runs, and where its results are kept. Nothing here knows about words."""
