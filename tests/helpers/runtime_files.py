"""Taking a .vocable file apart, and putting one together."""

import zlib


def with_checksum(body):
    return bytes(body) + zlib.crc32(body).to_bytes(4, "little")


def split_file(data):
    """Return the header and the Spec, and then the stamp and the tables."""
    end = 17 + int.from_bytes(data[13:17], "little")
    return data[:end], *data[end:-4].partition(b"\n")[::2]
