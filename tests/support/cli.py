import contextlib
import io
import json
import logging
from dataclasses import dataclass

from sealcast.cli.main import main


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def sealcast(*words):
    """Runs the command line in this process, which saves a second of imports per call."""
    out, err = io.StringIO(), io.StringIO()
    with _logging_restored(), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        code = main([str(word) for word in words])
    return Result(code, out.getvalue(), err.getvalue())


@contextlib.contextmanager
def _logging_restored():
    """A command sets logging up for its whole process, which here is every later test's too."""
    loggers = map(logging.getLogger, (None, "sealcast", "sealcast.agents"))
    before = [(logger, list(logger.handlers), logger.level, logger.propagate) for logger in loggers]
    try:
        yield
    finally:
        for logger, handlers, level, propagate in before:
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)
