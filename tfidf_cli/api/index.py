"""The class that users import."""

from typing import TYPE_CHECKING

from tfidf_cli.api.arguments import PathLike
from tfidf_cli.api.folder import home_at
from tfidf_cli.api.searching import Searching
from tfidf_cli.api.status import Describing
from tfidf_cli.api.workbench import Workbench
from tfidf_cli.api.writing import Writing
from tfidf_cli.indexing.local import LocalIndex
from tfidf_cli.indexing.report import Observer
from tfidf_cli.store.home import FOLDER

if TYPE_CHECKING:
    from tfidf_cli.indexing.check import Checked


class Index(Workbench, Searching, Writing, Describing):
    """An index on disk, or several searched as one. It never prints or exits, and raises only `TfidfError`s."""

    @classmethod
    def check(
        cls, path: PathLike = FOLDER, *, repair: bool = False, found: bool = False, observer: Observer | None = None
    ) -> "Checked":
        """Verify every file of an index, even one too damaged to open. `repair` reads damaged parts from the sources.

        `found` says that the path was not named by the user, as with `Index.find`.
        """
        from tfidf_cli.api.checking import check_folder

        home = home_at(path, found)
        checked = check_folder(home, repair, observer or Observer())
        if not checked.repaired:
            return checked
        index = cls([LocalIndex(home)], home, observer)
        missing = index.add_paths().missing
        return checked._replace(
            lost=checked.lost + [f"anything damaged from {source}, until it is back" for source in missing]
        )
