"""The C++ core, as the extension module `_core`."""
