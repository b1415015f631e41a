"""Reads tags far too small for a QR decoder, by telling known pictures apart. docs/reading-tags.md gives the method."""
