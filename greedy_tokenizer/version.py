"""The release, for the packaging, `--version` and the model card."""

__version__ = "0.3.0"
