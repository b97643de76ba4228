"""The `tfidf` command: the way in, and out, for which every run pays."""

import gc
import os
import sys


def main() -> None:
    try:
        from tfidf_cli.watch.client import hand_over

        status = hand_over(sys.argv[1:])
        if status is not None:
            os._exit(status)  # nothing is buffered, and nothing was started
        status = _run_alone(sys.argv[1:])
    except KeyboardInterrupt:
        status = 130
    _leave(status)


def _leave(status: int) -> None:
    """Run the exit handlers, but skip the milliseconds in which Python frees every module and object."""
    import atexit
    import threading

    if threading.active_count() > 1:  # Python must first wait for those
        sys.exit(status)
    atexit._run_exitfuncs()
    os._exit(status)  # `run` has flushed both streams


def _run_alone(arguments: list[str]) -> int:
    # We do no linear algebra, and OpenBLAS would spend a quarter of a search's time starting threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. With this, a short command never stops to collect.
    gc.set_threshold(100_000)
    from tfidf_cli.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    main()
