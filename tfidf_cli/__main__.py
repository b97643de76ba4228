"""The `tfidf` command."""

import os
import sys


def main() -> None:
    # We do no linear algebra, and OpenBLAS would spend a quarter of a search's time starting threads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from tfidf_cli.cli.main import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
