"""Compare the senses of groups of documents and of periods."""
