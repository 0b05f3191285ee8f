"""From a file, a folder or a model on the Hub to the format that reads it."""
