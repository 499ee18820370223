"""Every benchmark beside its baseline, as the table in docs/performance.md.

It exits with 1 if a target is missed. `python -m benchmarks files scaling` runs only those parts.
"""

import compileall
import os
import sys
import tempfile
from contextlib import chdir
from importlib import import_module

import sgieval

PARTS = ("files", "judging", "scaling", "sandboxes", "embeddings", "service")


def results(part):
    """Each part starts with no settings, in an empty folder, with a cold cache."""
    for name in [name for name in os.environ if name.startswith(("SGIEVAL_", "OPENAI_"))]:
        del os.environ[name]
    module = import_module(f"benchmarks.{part}")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["SGIEVAL_HOME"] = folder
        yield from module.results()


def main(parts):
    if unknown := set(parts) - set(PARTS):
        return f"There is no part {min(unknown)!r}. Use any of: {', '.join(PARTS)}"
    compileall.compile_dir(sgieval.__path__[0], quiet=1)  # As pip does, and has done for the baselines.
    print("| Work | sgieval | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    missed = 0
    for part in parts:
        for result in results(part):
            print(result, flush=True)
            missed += not result.is_met
    return missed > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or PARTS))
