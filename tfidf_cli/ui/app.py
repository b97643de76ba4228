"""The screen: a query box, results, a preview and a breakdown. It only draws; other threads do the work."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Footer, Input, OptionList, Static
from textual.worker import WorkerCancelled

from tfidf_cli.errors import TfidfError
from tfidf_cli.render.hits import breakdown_lines
from tfidf_cli.render.numbers import score_text
from tfidf_cli.render.styled import BAD, FAINT, Line, Span, shortened, span
from tfidf_cli.render.terminal import rich_text
from tfidf_cli.render.text import counted, visible
from tfidf_cli.search.hits import Hit
from tfidf_cli.ui import panes
from tfidf_cli.ui.editor import editor_command
from tfidf_cli.ui.session import LIMIT, Listing, Session

_SCHEME = "bold magenta"
_SLOW_SECONDS = 0.3
_FOLLOW_SECONDS = 0.25
_NOTHING = Listing([], [], None)


class SearchApp(App[None]):
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012 (Textual declares it)
    CSS = """
    Input, Input:focus { height: 1; margin: 0; padding: 0 1; border: none; background: $panel; }
    #status { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #results, #results:focus { height: 30%; max-height: 100%; padding: 0 1; border: none; background: $background;
        text-wrap: nowrap; }
    #results > .option-list--option-highlighted { background: $primary 30%; color: $foreground; text-style: none; }
    #results, #preview { scrollbar-size-vertical: 1; scrollbar-gutter: stable; }
    #preview, #breakdown { border-top: solid $primary 50%; border-title-color: $foreground; padding: 0 1; }
    #preview { height: 1fr; }
    #text { text-wrap: nowrap; }
    #breakdown { height: auto; min-height: 3; max-height: 40%; }
    .-wide #panes { layout: horizontal; }
    .-wide #results { width: 42%; height: 100%; border-top: solid $primary 50%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "edit", "edit", priority=True),
        Binding("down,ctrl+n", "move(1)", "select", key_display="↑↓", priority=True),
        Binding("up,ctrl+p", "move(-1)", show=False, priority=True),
        Binding("tab", "cycle(1)", "scheme", priority=True),
        Binding("shift+tab", "cycle(-1)", show=False, priority=True),
        Binding("pagedown", "page(1)", "scroll", key_display="pgup/dn", priority=True),
        Binding("pageup", "page(-1)", show=False, priority=True),
        Binding("escape", "quit", "quit", priority=True),
        Binding("ctrl+c", "quit", show=False, priority=True),
    ]

    def __init__(self, session: Session, query: str = "") -> None:
        super().__init__()
        self._session = session
        self._scheme = session.schemes[0]
        self._moved_from: str | None = None
        self.listing = _NOTHING
        # With one thread, the searches of a fast typist queue up, and those that are overtaken never start.
        self._searcher, self._previewer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._first_query = query
        self._query = Input(placeholder="Type to search", select_on_focus=False)
        self._status, self._text = Static(id="status"), Static(id="text")
        self._results, self._breakdown = OptionList(id="results"), Static(id="breakdown")
        self._preview = VerticalScroll(self._text, id="preview", can_focus=False)
        self._results.can_focus = False

    @property
    def selected(self) -> Hit | None:
        at = self._results.highlighted
        return None if at is None else self.listing.placed[at].hit

    def compose(self) -> ComposeResult:
        yield self._query
        yield self._status
        yield Container(self._results, Vertical(self._preview, self._breakdown), id="panes")
        yield Footer()

    def on_mount(self) -> None:
        self._query.insert_text_at_cursor(self._first_query)
        self._follow_disk()

    def on_unmount(self) -> None:
        for executor in (self._searcher, self._previewer):
            executor.shutdown(wait=False, cancel_futures=True)

    def on_resize(self) -> None:
        self.call_after_refresh(self._search, keep_selection=True)

    def on_input_changed(self) -> None:
        self._moved_from = None
        self._search()

    def action_cycle(self, step: int) -> None:
        schemes = self._session.schemes
        self._moved_from, self._scheme = self._scheme, schemes[(schemes.index(self._scheme) + step) % len(schemes)]
        self._search(keep_selection=True)

    def action_move(self, step: int) -> None:
        (self._results.action_cursor_down if step > 0 else self._results.action_cursor_up)()

    def action_page(self, step: int) -> None:
        self._preview.scroll_relative(y=step * max(self._preview.size.height - 1, 1), animate=False)

    async def action_edit(self) -> None:
        # Enter may come before the results of what was typed.
        for worker in [worker for worker in self.workers if worker.group == "search"]:
            with suppress(WorkerCancelled):
                await worker.wait()
        if (hit := self.selected) is None:
            return
        failure = None
        with nullcontext() if self.is_headless else self.suspend():
            try:
                subprocess.run(editor_command(hit), check=False)
            except TfidfError as error:
                failure = error.cause
            except OSError as error:
                failure = f"Can't run {error.filename}: {error.strerror}. Set EDITOR."
        if failure:
            # Not on the status line, which the next refresh would overwrite.
            self.notify(visible(failure), severity="error", timeout=10, markup=False)

    @work(exclusive=True, group="search")
    async def _search(self, keep_selection: bool = False) -> None:
        query, scheme, moved_from = self._query.value, self._scheme, self._moved_from
        width = self._results.scrollable_content_region.width

        def find() -> tuple[Listing, list[Text], list[str]]:
            listing = self._session.listing(query, scheme, moved_from)
            rows = [rich_text([panes.result_line(each, bool(moved_from), width)]) for each in listing.placed]
            return listing, rows, [each.hit.id for each in listing.placed]

        if_slow = self.set_timer(
            _SLOW_SECONDS, partial(self._say, [span(scheme, _SCHEME), Span("  searching…", FAINT)])
        )
        try:
            listing, rows, ids = await asyncio.wrap_future(self._searcher.submit(find))
            self._say(self._summary(listing, bool(query.strip())))
        except TfidfError as error:
            listing, rows, ids = _NOTHING, [], []
            self._complain(error)
        finally:
            if_slow.stop()
        kept = self.selected.id if keep_selection and self.selected else None
        self._results.set_options(map(self._content, rows))
        self.listing = listing
        if ids:
            self._results.highlighted = ids.index(kept) if kept in ids else 0
        else:
            self._show_selected()

    @on(OptionList.OptionHighlighted)
    def _highlighted(self) -> None:
        self._show_selected()

    @work(exclusive=True, group="preview")
    async def _show_selected(self) -> None:
        hit, width = self.selected, self._preview.scrollable_content_region.width
        title = heading = ""
        text, breakdown, row = Text(), Text(), 0
        if hit is not None:

            def describe() -> tuple[str, Text, Text, int]:
                preview = panes.preview(hit, width)
                return panes.place(hit), rich_text(preview.lines), rich_text(breakdown_lines(hit, width)), preview.row

            try:
                title, text, breakdown, row = await asyncio.wrap_future(self._previewer.submit(describe))
                heading = f"score {score_text(hit.score)}"
            except TfidfError as error:
                self._complain(error)
        self._preview.border_title = Text(shortened(title, max(width - 4, 2), keep_end=True))
        self._breakdown.border_title = heading
        self._text.update(self._content(text))
        self._breakdown.update(breakdown)
        self._preview.scroll_to(y=max(row - self._preview.size.height // 3, 0), animate=False)

    @work(group="follow")
    async def _follow_disk(self) -> None:
        """On a thread of its own, so that a long update holds up no search."""
        while True:
            await asyncio.sleep(_FOLLOW_SECONDS)
            try:
                if await asyncio.to_thread(self._session.follow_disk):
                    self._search(keep_selection=True)
            except TfidfError as error:
                self._complain(error)

    def _content(self, text: Text) -> Content:
        """Textual's own kind of text, which obeys the styles on wrapping."""
        return Content.from_rich_text(text, self.console)

    def _complain(self, error: TfidfError) -> None:
        self._say([span(f"{error.cause} {error.advice}", BAD)])

    def _summary(self, listing: Listing, has_query: bool) -> Line:
        line = [span(self._scheme, _SCHEME)]
        if listing.moved_from:
            line.append(span(f", moves from {listing.moved_from}", "magenta"))
        if has_query:
            count = len(listing.placed)
            line.append(Span(f"  top {count}" if count == LIMIT else f"  {counted(count, 'result')}", FAINT))
        return [*line, span("  " + " ".join(listing.notes), "yellow")]

    def _say(self, line: Line) -> None:
        self._status.update(self._content(rich_text([line])))
