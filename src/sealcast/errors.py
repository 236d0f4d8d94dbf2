"""Expected failures. The command line prints each as one line, without a traceback."""


class SealcastError(Exception):
    """An operation or a check failed (exit 1)."""


class BadInput(SealcastError, ValueError):
    """What the user gave is wrong (exit 2). The message names the cause and the place."""


class BaselineOwed(SealcastError):
    """A league's start failed after its operator had begun. Giving up would void an open round."""
