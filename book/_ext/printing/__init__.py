"""The print edition: the built site's pages, joined into one and printed by Chromium."""


class PrintError(Exception):
    """The book cannot be printed, or would be printed with a fault."""
