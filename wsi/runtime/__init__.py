"""Running tasks, the cache, and writing files safely. Nothing here knows about words."""
