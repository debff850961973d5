"""The state of the preview, and the conversion of the selected case for it."""

from typing import NamedTuple

from evalset._base.memo import Memo
from evalset._document.document import Document
from evalset._formats.conversion import convert_case
from evalset._json.values import Json
from evalset._json.write import write
from evalset._model.case_view import CaseView, read_case
from evalset._model.messages import Format, Remark, UnreadableError


class ConvertedCase(NamedTuple):
    value: Json
    view: CaseView | None  # None if the case cannot be read
    losses: list[Remark]


class Preview:
    def __init__(self, document: Document) -> None:
        self.format: Format = "v1"
        self.hide_ids = True
        self.unfolded = False
        self.is_exact = False  # show the text of the file, and not a form that is easy to read
        self._document = document
        self._conversion_memo, self._view_memo = Memo(), Memo()

    def convert(self, view: CaseView | None, format: Format) -> ConvertedCase:
        """Return the selected case as it would be saved in a format."""
        document = self._document
        case = document.state.case(document.selection.case)
        if case is None:
            return ConvertedCase(value=None, view=None, losses=[])
        if view is None:
            return ConvertedCase(case.node.value, view=None, losses=[])
        saved = document.stamper.as_last_stamped(case)
        if saved is not case.node:
            view = view._replace(raw=saved.value)
        if format == view.format:
            return ConvertedCase(view.raw, view, losses=[])
        value, losses = convert_case(view, format, document.context, self._conversion_memo)
        try:
            converted = read_case(value, format, view.owner, self._view_memo, view.input_form)
        except UnreadableError:
            return ConvertedCase(value, view=None, losses=losses)
        return ConvertedCase(value, converted, losses)

    def exact_text(self, converted: Json) -> str:
        """Return the text that saving in the previewed format writes for the selected case."""
        document = self._document
        case = document.state.case(document.selection.case)
        margin = document.state.case_margin
        assert case is not None
        if self.format == document.format or converted is case.node.value:
            return margin.indent + document.stamper.as_last_stamped(case).text
        return margin.indent + write(converted, margin.style, margin.indent)
