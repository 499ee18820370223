"""How much input is taken. Each limit is far above real use; docs/settings.md lists them."""

MAX_ROW_BYTES = 64 * 2**20
"""One row of a file, one request body, or one attachment."""

MAX_KEYED_BYTES = 512 * 2**20
"""A file that is one JSON object, with the rows under their ids. It is read whole."""

MAX_RESPONSE_CHARS = 10_000_000
"""About twenty times the longest output of a current model."""

MAX_REFERENCE_CHARS = 1_000_000

MAX_NESTING = 64
"""Levels of lists and objects in a submission. Python's own recursion fails near 1,000."""

MAX_VALUES = 2_000_000
"""In one row of JSON. Each takes about 100 bytes once it is parsed, and may take 2 in the text."""

MAX_ATTACHMENTS = 10_000

MAX_DRAWN_STEPS = 200
"""Of either side of a Grade's diagram."""

MAX_BATCH_ROWS = 100_000
MAX_BATCH_BYTES = 2**30
MAX_ROLLOUTS = 4096
"""In one request for rewards. OpenRLHF sends one."""
MAX_WAIT_SECONDS = 3600
MAX_SILENCE_SECONDS = 60
"""In the middle of a request's body."""

MAX_REPORT_ROWS = 100_000
MAX_REPORT_DETAIL_CHARS = 128 * 2**20
"""Of the evidence in one page. A browser opens that in a few seconds."""

MAX_PDF_PAGES = 3000
MAX_PDF_TEXT_CHARS = 20_000_000
MAX_PDF_SECONDS = 90
"""Of processor time, for one request: the text of the whole file, one page's layout, or one picture."""
MAX_PDF_BYTES_IN_MEMORY = 2 * 2**30

MAX_DOWNLOAD_BYTES = 32 * 2**20
"""A page that a judge reads, or a search service's reply, once it is decompressed."""
MAX_DOWNLOAD_SECONDS = 30

MAX_RUBRIC_BYTES = 2**20
MAX_RUBRIC_VALUES = 50_000
"""With YAML's aliases expanded."""
MAX_CRITERIA = 200
