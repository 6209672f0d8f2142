"""`/translate_file`, which answers when the work is done, and the download that its answer points to."""

from aiohttp import web

from jethro.client.request import JobOptions
from jethro_parser.http.call import Call
from jethro_parser.http.documents import Documents, Ticket
from jethro_parser.http.files import ENDINGS, file_request, path_of
from jethro_parser.http.libretranslate.languages import languages_in
from jethro_parser.http.refusals import not_found
from jethro_parser.http.replies import describe_ignored, describe_warnings, file_response, json_response

_PARAMETERS = frozenset("api_key file format glossary secret source target".split())


async def translate(documents: Documents, call: Call) -> web.Response:
    ticket, ending = _start(documents, call)
    status = await documents.finish(ticket)
    # A client may name the file after its URL, which so has its ending. The rest is left out, since proxies log URLs.
    url = f"{_base_url(call.request)}/download_file/{ticket.id}-{ticket.key}{ending if ending in ENDINGS else ''}"
    warnings = describe_ignored(call.fields.report_unknown(_PARAMETERS)) + describe_warnings(status.warnings)
    return json_response({"translatedFileUrl": url, "warnings": warnings})


async def download(documents: Documents, call: Call) -> web.Response:
    name, _, key = call.path_values["name"].partition(".")[0].partition("-")
    status, content = await documents.fetch(call, Ticket(name, key))
    if status.state != "done":  # another API's document
        raise not_found("this document has no translation to download")
    return file_response(status.filename, content)


def _start(documents: Documents, call: Call) -> tuple[Ticket, str]:
    """It is a function of its own so that the upload is freed while the job runs."""
    fields, (source, target) = call.fields, languages_in(call.fields)
    upload = fields.take_upload("file")
    options = JobOptions(format=fields.text("format").lower() or None, glossary_name=fields.text("glossary") or None)
    path = path_of(upload.name)
    filename = f"{path.stem or 'translation'}.{target}{path.suffix}"
    return documents.start(call, file_request(upload, source, target, options), filename), path.suffix.lower()


def _base_url(request: web.BaseRequest) -> str:
    """The server's URL as the caller sees it. A caller that forges these headers misleads only itself."""

    def forwarded(name: str, default: str) -> str:
        value = request.headers.get(f"X-Forwarded-{name}", "").partition(",")[0].strip() or default
        return value.encode("ascii", "ignore").decode()

    return (
        f"{forwarded('Proto', request.scheme)}://{forwarded('Host', request.host)}{forwarded('Prefix', '').rstrip('/')}"
    )
