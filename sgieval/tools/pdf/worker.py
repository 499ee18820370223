"""The process that opens PDFs. Whatever a file does to it, the service goes on."""

import base64
import faulthandler
import os
import sys
from contextlib import suppress
from typing import Any

from sgieval.limits import MAX_PDF_BYTES_IN_MEMORY, MAX_PDF_PAGES, MAX_PDF_TEXT_CHARS
from sgieval.tools.sandbox.runner.wire import pack, receive, write_all

_ORPHAN_GRACE_SECONDS = 10


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(2, 1)  # MuPDF prints its warnings.
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_PDF_BYTES_IN_MEMORY, MAX_PDF_BYTES_IN_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    import pymupdf  # noqa: F401 - A broken install must fail before the greeting.

    write_all(replies.write, pack("ready"))
    with suppress(EOFError):
        while True:
            request = receive(sys.stdin.buffer.read)
            # The service keeps the time limit. This ends a hung worker whose service was killed.
            faulthandler.dump_traceback_later(request["seconds"] + _ORPHAN_GRACE_SECONDS, exit=True)
            write_all(replies.write, pack(_answer(request)))
            faulthandler.cancel_dump_traceback_later()


def _answer(request: dict[str, Any]) -> dict[str, Any]:
    import pymupdf

    from sgieval.tools.pdf import layout

    try:
        with pymupdf.open(stream=base64.b64decode(request["data"]), filetype="pdf") as document:
            if document.needs_pass:
                return {"problem": "is encrypted. Attach a copy that opens without a password"}
            if not document.page_count:
                return {"problem": "is broken: it has no pages"}
            if document.page_count > MAX_PDF_PAGES:
                return {"problem": f"has {document.page_count:,} pages, and the limit is {MAX_PDF_PAGES:,}"}
            if request["want"] == "survey":
                value = layout.survey(document)
                if sum(map(len, value["pages"])) > MAX_PDF_TEXT_CHARS:
                    return {"problem": f"holds more than the limit of {MAX_PDF_TEXT_CHARS:,} characters"}
                return {"value": {**value, "repaired": bool(document.is_repaired)}}
            make = layout.picture if request["want"] == "picture" else layout.page_text
            return {"value": make(document, request["page"] - 1)}
    except Exception as error:
        if isinstance(error, MemoryError) or "alloc" in str(error):
            return {"problem": f"takes more than {MAX_PDF_BYTES_IN_MEMORY // 2**30} GiB of memory to read"}
        return {"problem": f"is broken, or is not a PDF ({error!s:.200})"}


if __name__ == "__main__":
    main()
