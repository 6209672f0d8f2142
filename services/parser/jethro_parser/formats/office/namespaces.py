"""The namespaces of Office Open XML, by which a part's kind is known."""


def _both_forms(*names: str) -> tuple[str, ...]:
    """Those with these names, such as `drawingml/main`, in the transitional and the strict form."""
    transitional = (f"http://schemas.openxmlformats.org/{name.replace('/', '/2006/')}" for name in names)
    return *transitional, *(f"http://purl.oclc.org/ooxml/{name}" for name in names)


WORDPROCESSING = _both_forms("wordprocessingml/main")
SLIDES = _both_forms("presentationml/main")
SHEETS = (
    *_both_forms("spreadsheetml/main"),
    "http://schemas.microsoft.com/office/excel/2006/main",
    "http://schemas.microsoft.com/office/spreadsheetml/2009/9/main",
    "http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments",
)
CHARTS = *_both_forms("drawingml/chart"), "http://schemas.microsoft.com/office/drawing/2014/chartex"
DRAWINGS = (
    *_both_forms("drawingml/diagram", "drawingml/chartDrawing", "drawingml/spreadsheetDrawing"),
    "http://schemas.microsoft.com/office/drawing/2008/diagram",
)
DRAWINGML = *_both_forms("drawingml/main"), *SLIDES, *CHARTS, *DRAWINGS
