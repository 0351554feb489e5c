"""What was added on top of a page: a form's values, typed text, comments and strike-outs."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import pypdfium2
from pypdfium2 import raw

from router_core.documents.formats.pdf.glyphs import Box, Direction
from router_core.documents.formats.pdf.words import ByHeight, Rule, Word

_LAST = 10**9
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


def added_words(
    page: pypdfium2.PdfPage, direction: Direction, printed: Sequence[Word]
) -> list[Word]:
    """Each stands where it is shown, so that it is read beside its label."""
    words, labels = [], ByHeight(printed)
    for annotation in _shown(page, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_WIDGET):
        left, top, right, bottom = box = _box(annotation, direction)
        beside = labels.between(top, bottom + 2)
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
            text = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        else:
            above = (
                w for w in labels.between(top - 15, top) if left - 5 < w.right and w.left < right
            )
            text = _field(page.formenv, annotation, has_label=bool(beside or any(above)))
        if text := " ".join(text.split()):
            words.append(_placed(text, box, beside))
    return words


def comments(page: pypdfium2.PdfPage) -> Iterator[str]:
    for annotation in _shown(page, raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_HIGHLIGHT):
        text = _string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"))
        if text := " ".join(text.split()):
            yield f"[comment: {text}]"


def strike_outs(page: pypdfium2.PdfPage, direction: Direction) -> Iterator[tuple[Rule, float]]:
    """The line through each struck-out stretch, and the stretch's height."""
    quad = raw.FS_QUADPOINTSF()
    for annotation in _shown(page, raw.FPDF_ANNOT_STRIKEOUT):
        boxes = []
        for at in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, at, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            boxes.append(direction.box(min(xs), min(ys), max(xs), max(ys)))
        for left, top, right, bottom in boxes or [_box(annotation, direction)]:
            yield Rule((top + bottom) / 2, left, right), bottom - top


def _shown(page: pypdfium2.PdfPage, *kinds: int) -> Iterator[Any]:
    for at in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, at)
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        if raw.FPDFAnnot_GetSubtype(annotation) in kinds and not is_hidden:
            yield annotation
        raw.FPDFPage_CloseAnnot(annotation)


def _box(annotation: Any, direction: Direction) -> Box:
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    return direction.box(rect.left, rect.bottom, rect.right, rect.top)


def _field(form: Any, widget: Any, *, has_label: bool) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        value = "[x]" if raw.FPDFAnnot_IsChecked(form, widget) else "[ ]"
    elif kind < 0:  # it does not say what kind it is
        value = _string(partial(raw.FPDFAnnot_GetStringValue, widget, b"V"))
    elif kind not in _TYPED or (
        raw.FPDFAnnot_GetFormFieldFlags(form, widget) & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    ):
        return ""
    else:
        # A choice stores a code, and shows its label.
        value = ", ".join(
            _string(partial(raw.FPDFAnnot_GetOptionLabel, form, widget, at))
            for at in range(raw.FPDFAnnot_GetOptionCount(form, widget))
            if raw.FPDFAnnot_IsOptionSelected(form, widget, at)
        ) or _string(partial(raw.FPDFAnnot_GetFormFieldValue, form, widget))
    if has_label or not value.strip():
        return value
    name = _string(partial(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget))
    name = name or _string(partial(raw.FPDFAnnot_GetFormFieldName, form, widget))
    return f"{name or _string(partial(raw.FPDFAnnot_GetStringValue, widget, b'T'))}: {value}"


def _placed(text: str, box: Box, beside: Sequence[Word]) -> Word:
    left, top, right, bottom = box
    label = min(beside, key=lambda w: max(left - w.right, w.left - right) + w.y - top, default=None)
    y, size = (label.y, label.size) if label else (min(bottom - 2, top + 10), 10.0)
    return Word(text, left + 1, max(left + 1, right - 1), y, size, label.order if label else _LAST)


def _string(get: Callable[[Any, int], int]) -> str:
    buffer = ctypes.create_string_buffer(size := get(None, 0))
    get(ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return buffer.raw.decode("utf-16-le", errors="replace").rstrip("\0")
