"""The methods that find a word's senses, what happens around each, and the table of them."""
