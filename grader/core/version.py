"""The release number, which every record names."""

VERSION = "1.4.0"
