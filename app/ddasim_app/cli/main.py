"""The `ddasim` command. Each subcommand's module declares its arguments, and imports the library lazily."""

import argparse
import atexit
import errno
import gc
import io
import os
import sys
from collections.abc import Sequence

from ddasim.errors import InputError
from ddasim.version import __version__
from ddasim_app.cli import (
    ablate,
    convert,
    discriminate,
    examples,
    fit,
    mechanism_map,
    power,
    recover,
    robustness,
    run,
    scorecard,
    self_test,
    sweep,
)
lazy from ddasim_app.window.launch import open_window

COMMANDS = {
    "run": run,
    "convert": convert,
    "examples": examples,
    "sweep": sweep,
    "ablate": ablate,
    "mechanism-map": mechanism_map,
    "robustness": robustness,
    "scorecard": scorecard,
    "fit": fit,
    "recover": recover,
    "power": power,
    "discriminate": discriminate,
    "self-test": self_test,
}
# Files are written through `open_atomic_writer`, which reports these itself, so here they concern standard output.
_OUTPUT_ERROR_CODES = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT, errno.EIO)


def main(arguments: Sequence[str] | None = None) -> int:
    # Start-up creates many objects and little garbage, so the default threshold would add a tenth to its time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # pydantic would otherwise read the metadata of every installed package.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The encoding of a pipe on Windows has no ϑ, and printing one must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run_command(list(sys.argv[1:] if arguments is None else arguments))
    except InputError as error:
        print(f"ddasim: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("ddasim: stopped", file=sys.stderr)
        return 130
    except OSError as error:
        if error.errno not in (errno.EPIPE, *_OUTPUT_ERROR_CODES):
            raise
        # Otherwise Python would try again to flush the buffer at exit.
        sys.stdout = None
        if error.errno == errno.EPIPE:
            return 141
        print(f"ddasim: standard output cannot be written: {str(error.strerror).lower()}", file=sys.stderr)
        return 2


def _run_command(arguments: list[str]) -> int:
    if not arguments or (len(arguments) == 1 and arguments[0] not in COMMANDS and not arguments[0].startswith("-")):
        return open_window(arguments[0] if arguments else None)
    try:
        options = _build_parser().parse_args(arguments)
        return int(COMMANDS[options.command].main(options) or 0)
    finally:
        if sys.stdout:
            sys.stdout.flush()


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ddasim",
        usage="ddasim [FILE]\n       ddasim COMMAND ...",
        description="Simulate Pavlovian conditioning. With no command, opens the window, on FILE if one is given.",
    )
    parser.add_argument("--version", action="version", version=f"ddasim {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND", prog="ddasim")
    for name, module in COMMANDS.items():
        module.add_arguments(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser
