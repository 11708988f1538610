"""The `easg` command with a scorer that injects a file's `fault`. No known real file hangs or kills it."""

import io
import json
import os
import re
import signal
import time
from pathlib import Path

from easg.cli import main
from evaluation import scoring

original_score_file = scoring.score_file


def inject_fault(file, *arguments, **options):
    document = json.load(file)
    match document.pop("fault", None):
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            time.sleep(3600)
        case "spin":
            re.match(r"(a+)+$", "a" * 100 + "b")  # in C code
        case "grow":
            allocations = [b"x" * (1 << 20) for _ in range(600)]
            time.sleep(len(allocations))
        case "wait":
            while not Path("resume").exists():
                time.sleep(0.05)
    return original_score_file(io.BytesIO(json.dumps(document).encode()), *arguments, **options)


scoring.score_file = inject_fault
main()
