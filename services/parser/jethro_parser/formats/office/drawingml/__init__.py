"""DrawingML, in which slides, charts, SmartArt and the shapes of sheets have their text."""

from jethro_parser.formats.office.package import namespaces

SLIDES = namespaces("presentationml/main")
CHARTS = *namespaces("drawingml/chart"), "http://schemas.microsoft.com/office/drawing/2014/chartex"
DRAWINGS = (
    *namespaces("drawingml/diagram", "drawingml/chartDrawing", "drawingml/spreadsheetDrawing"),
    "http://schemas.microsoft.com/office/drawing/2008/diagram",
)
NAMESPACES = *namespaces("drawingml/main"), *SLIDES, *CHARTS, *DRAWINGS
