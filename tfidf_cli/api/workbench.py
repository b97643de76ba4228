"""Studying a corpus and its schemes."""

from tfidf_cli.api.searching import Searching


class Workbench(Searching):
    pass
