"""Makes small Word documents."""

import io
import zipfile

NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
MAIN = "word/document.xml"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_FIXED_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    f'<Override PartName="/{MAIN}" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}/relationships"><Relationship Id="r1" Target="{MAIN}" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>',
}


def run(text, *properties):
    look = f"<w:rPr>{''.join(f'<w:{each}/>' for each in properties)}</w:rPr>" if properties else ""
    return f'<w:r>{look}<w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{result}{end}"


def part(root, content):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<w:{root} xmlns:w="{NAMESPACE}">{content}</w:{root}>'


def archive(parts, compression=zipfile.ZIP_DEFLATED):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", compression) as file:
        for name, content in (_FIXED_PARTS | parts).items():
            file.writestr(zipfile.ZipInfo(name), content, compression)
    return output.getvalue()


def document(*paragraphs, parts=None):
    body = "".join(f"<w:p>{paragraph}</w:p>" for paragraph in paragraphs)
    return archive({MAIN: part("document", f"<w:body>{body}</w:body>")} | (parts or {}))
