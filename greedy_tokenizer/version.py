"""The release, for the packaging, `--version` and the header of saved code."""

__version__ = "0.1.0"
