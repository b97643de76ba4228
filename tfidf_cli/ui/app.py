"""The screen: a query box, results, a preview and a breakdown. It only draws; other threads do the work."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual import events, on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Footer, Input, OptionList, Static
from textual.worker import WorkerCancelled

from tfidf_cli.errors import TfidfError
from tfidf_cli.launch import launch_for
from tfidf_cli.render.hits import breakdown_lines, sender_lines
from tfidf_cli.render.numbers import score_text
from tfidf_cli.render.styled import BAD, FAINT, Line, Span, shortened, span
from tfidf_cli.render.terminal import rich_text
from tfidf_cli.render.text import visible
from tfidf_cli.search.hits import Hit
from tfidf_cli.ui import panes
from tfidf_cli.ui.session import ROLES, Listing, Request, Session

_SCHEME = "bold magenta"
_SLOW_SECONDS = 0.3
_FOLLOW_SECONDS = 0.25
_NOTHING = Listing([], [], "")


class QueryBox(Input):
    """It has the focus, and acts on every key itself.

    Textual inserts letters in the box's queue of messages but runs bindings in the app's, so keys that arrived
    together would take effect out of order.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "app.open", "open"),
        Binding("down,ctrl+n", "app.move(1)", "select", key_display="↑↓"),
        Binding("up,ctrl+p", "app.move(-1)", show=False),
        Binding("ctrl+t", "app.cycle_role", "code/docs/tests"),
        Binding("tab", "app.cycle_scheme(1)", "scheme"),
        Binding("shift+tab", "app.cycle_scheme(-1)", show=False),
        Binding("pagedown", "app.page(1)", "scroll", key_display="pgup/dn"),
        Binding("pageup", "app.page(-1)", show=False),
        Binding("escape", "app.quit", "quit"),
    ]

    async def on_key(self, event: events.Key) -> None:
        if not event.is_printable and (active := self.app.active_bindings.get(event.key)):
            event.stop()
            await self.app.run_action(active.binding.action, active.node)


class SearchApp(App[None]):
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]  # noqa: RUF012 (Textual declares it)
    CSS = """
    Input, Input:focus { height: 1; margin: 0; padding: 0 1; border: none; background: $panel; }
    #status { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }
    #results, #results:focus { height: 45%; max-height: 100%; padding: 0 1; border: none; background: $background;
        text-wrap: nowrap; }
    #results > .option-list--option-highlighted { background: $primary 30%; color: $foreground; text-style: none; }
    #results, #preview { scrollbar-size-vertical: 1; scrollbar-gutter: stable; }
    #preview, #breakdown { border-top: solid $primary 50%; border-title-color: $foreground; padding: 0 1; }
    #preview { height: 1fr; }
    #text { text-wrap: nowrap; }
    #breakdown { height: auto; min-height: 2; max-height: 40%; }
    .-wide #panes { layout: horizontal; }
    .-wide #results { width: 42%; height: 100%; border-top: solid $primary 50%; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, session: Session, query: str = "") -> None:
        super().__init__()
        self._session = session
        self._request = Request(query, session.schemes[0])
        self._listed_query = query
        self.listing = _NOTHING
        # With one thread, the searches of a fast typist queue up, and those that are overtaken never start.
        self._searcher, self._previewer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._query = QueryBox(placeholder="Type to search", select_on_focus=False)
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
        self._query.insert_text_at_cursor(self._request.query)
        self._width = self.size.width
        self.screen.screen_layout_refresh_signal.subscribe(self, self._laid_out)
        self._search()
        self._follow_disk()

    def on_unmount(self) -> None:
        for executor in (self._searcher, self._previewer):
            executor.shutdown(wait=False, cancel_futures=True)

    def _laid_out(self, _: object) -> None:
        """Rows are cut to the list's width, which is known only after the layout that follows a resize."""
        if self._width != (width := self._results.scrollable_content_region.width):
            self._width = width
            self._search()

    def on_input_changed(self) -> None:
        if self._query.value != self._request.query:
            self._ask(query=self._query.value, moved_from=None)

    def action_cycle_scheme(self, step: int) -> None:
        schemes, old = self._session.schemes, self._request.scheme
        self._ask(query=self._query.value, scheme=schemes[(schemes.index(old) + step) % len(schemes)], moved_from=old)

    def action_cycle_role(self) -> None:
        self._ask(role=ROLES[(ROLES.index(self._request.role) + 1) % len(ROLES)], moved_from=None)

    async def action_move(self, step: int) -> None:
        await self._catch_up()
        (self._results.action_cursor_down if step > 0 else self._results.action_cursor_up)()

    def action_page(self, step: int) -> None:
        self._preview.scroll_relative(y=step * max(self._preview.size.height - 1, 1), animate=False)

    async def action_open(self) -> None:
        await self._catch_up()
        if (hit := self.selected) is None:
            return
        try:
            launch = await asyncio.to_thread(launch_for, hit)
            if launch.editor and not self.is_headless:
                # An error that passed through `suspend` would leave the screen off, so it is raised afterwards.
                with self.suspend(), ThreadPoolExecutor(1) as editor:
                    edited = editor.submit(launch.run)
                edited.result()
            else:
                await asyncio.to_thread(launch.run)
        except (TfidfError, OSError) as error:
            # Not on the status line, which the next refresh would overwrite.
            self.notify(visible(" ".join(str(error).splitlines())), severity="error", timeout=10, markup=False)

    def _ask(self, **changes: Any) -> None:
        self._request = self._request._replace(**changes)
        self._search()

    async def _catch_up(self) -> None:
        """Wait for the results of what was typed, since a key that acts on them may come before they do."""
        self.on_input_changed()
        while searches := [each for each in self.workers if each.group == "search" and not each.is_finished]:
            with suppress(WorkerCancelled):
                await searches[-1].wait()

    @work(exclusive=True, group="search")
    async def _search(self) -> None:
        request, width = self._request, self._width

        def find() -> tuple[Listing, list[Text], list[str]]:
            listing = self._session.listing(request)
            rows = [rich_text(panes.result_lines(each, bool(request.moved_from), width)) for each in listing.placed]
            return listing, rows, [each.hit.id for each in listing.placed]

        if_slow = self.set_timer(_SLOW_SECONDS, partial(self._say, [*_mode(request), Span("  searching…", FAINT)]))
        try:
            listing, rows, ids = await asyncio.wrap_future(self._searcher.submit(find))
            count = listing.total and f"  {listing.total}"
            self._say([*_mode(request), Span(count, FAINT), span("  " + " ".join(listing.notes), "yellow")])
        except TfidfError as error:
            listing, rows, ids = _NOTHING, [], []
            self._complain(error)
        finally:
            if_slow.stop()
        kept = self.selected.id if request.query == self._listed_query and self.selected else None
        self._results.set_options(map(self._content, rows))
        self.listing, self._listed_query = listing, request.query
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
                below = sender_lines(hit, width) + breakdown_lines(hit, width)
                return panes.place(hit), rich_text(preview.lines), rich_text(below), preview.row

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
                    self._search()
            except TfidfError as error:
                self._complain(error)

    def _content(self, text: Text) -> Content:
        """Textual's own kind of text, which obeys the styles on wrapping."""
        return Content.from_rich_text(text, self.console)

    def _complain(self, error: TfidfError) -> None:
        self._say([span(f"{error.cause} {error.advice}", BAD)])

    def _say(self, line: Line) -> None:
        self._status.update(self._content(rich_text([line])))


def _mode(request: Request) -> Line:
    moves = f", moves from {request.moved_from}" if request.moved_from else ""
    only = f"  only {request.role}" if request.role else ""
    return [span(request.scheme, _SCHEME), span(moves, "magenta"), Span(only, "bold cyan")]
