"""A Spec compiled into the core: encoding, decoding, batches and padding."""

MAGIC = b"vocable\x1a"  # starts a packed Spec, and so a .vocable file
