"""Makes a job's request from an uploaded file, whose ending names its format as on the command line."""

from pathlib import PurePosixPath

from jethro.client.request import JobOptions, make_request
from jethro.errors import invalid
from jethro.formats import FORMATS, format_of, refused_format_of
from jethro.v1 import parser_pb2
from jethro_parser.http.fields import Upload

_TOLD_BY_CONTENT = ".xml"  # several formats have it
ENDINGS = sorted({_TOLD_BY_CONTENT, *(ending for each in FORMATS for ending in each.endings)})


def file_request(
    upload: Upload, source: str, target: str, options: JobOptions | None = None
) -> parser_pb2.TranslateRequest:
    """Raises `JethroError` for an ending with no reader. A file with no ending is told by its content."""
    options, path = JobOptions(**options or {}), path_of(upload.name)
    if not options.get("format") and path.suffix.lower() not in ("", _TOLD_BY_CONTENT):
        if not (named := format_of(path)):
            refused = refused_format_of(path)
            what = f"that of {refused.title}" if refused else "not known"
            raise invalid(f"the file extension is {what}; Jethro translates {', '.join(ENDINGS)}")
        options["format"] = named.name
    return make_request(upload.content, source, target, options)


def path_of(filename: str) -> PurePosixPath:
    """The last part of a name. Some clients send the whole path that they opened."""
    return PurePosixPath(filename.replace("\\", "/").rpartition("/")[2])
