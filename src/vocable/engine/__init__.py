"""A Spec compiled into the core: encoding, decoding, batches and padding."""
