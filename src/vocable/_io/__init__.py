"""Bytes and text, in and out: files, compression, and writes that are all or none."""
