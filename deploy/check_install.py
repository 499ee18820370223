"""Whether this Python's sgieval grades the example of every rubric, by its command and as a service.

Run it in an empty folder. It needs no judge: what rules leave open is `partial`.
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

COMMAND = Path(sys.executable).with_name("sgieval")
fetch = build_opener(ProxyHandler({})).open


def sgieval(*arguments):
    return subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def served(url):
    examples = [rubric["example"] for rubric in json.load(fetch(f"{url}/rubrics"))]
    return examples, [json.load(fetch(f"{url}/grade?wait=600", json.dumps(row).encode())) for row in examples]


def main():
    with subprocess.Popen([COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://[\d.:]+", line)))
            examples, replies = served(url)
        finally:
            server.terminate()
            server.communicate()
    Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in examples))
    sgieval("grade", "rows.jsonl", "-o", "grades.jsonl")
    sgieval("report", "grades.jsonl", "-o", "report.html")
    sgieval("doctor")
    grades = map(json.loads, Path("grades.jsonl").read_text(encoding="utf-8").splitlines())
    for grade, reply in zip(grades, replies, strict=True):
        print(f"{grade['rubric']:24} {grade['status']:8} {grade['score']}")
        assert grade["status"] in ("graded", "partial"), grade["error"]
        assert (reply["status"], reply["score"]) == (grade["status"], grade["score"]), reply
    size = sum(file.stat().st_size for file in Path(sys.prefix).rglob("*") if file.is_file())
    print(f"{len(replies)} rubrics grade and serve. The environment takes {size / 2**20:,.0f} MiB.")


if __name__ == "__main__":
    main()
