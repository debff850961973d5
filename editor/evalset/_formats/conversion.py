"""Converts a header or a case in either direction. The preview and saving both use this."""

from evalset._base.memo import Memo
from evalset._formats.rewrite import Converted
from evalset._formats.to_legacy import case_to_legacy, header_to_legacy
from evalset._formats.to_v1 import case_to_v1, header_to_v1
from evalset._json.values import JsonObject
from evalset._model.case_view import CaseView
from evalset._model.evaluators import SetContext
from evalset._model.header import format_of
from evalset._model.messages import Format


def convert_header(header: JsonObject, target: Format, context: SetContext) -> Converted:
    if format_of(header) == target:
        return Converted(header, losses=[])
    if target == "v1":
        return header_to_v1(header)
    return header_to_legacy(header, context)


def convert_case(
    view: CaseView, target: Format, context: SetContext, memo: Memo | None = None
) -> Converted:
    """Convert a case. If the SDK would refuse the case, the result may not be exact."""
    if view.format == target:
        return Converted(view.raw, losses=[])
    memo = memo or Memo()
    if target == "v1":
        return case_to_v1(view, context, memo)
    return case_to_legacy(view, context, memo)
