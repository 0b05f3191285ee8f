"""From a long recording to a training set."""
