"""Running Python in another process."""

import json
import os
import subprocess
import sys


def run_python(code, *arguments, python=sys.executable, cwd=None, stdin=None, **environment):
    """What the code prints last, as JSON."""
    child = subprocess.run(
        [python, "-c", code, *map(str, arguments)],
        input=json.dumps(stdin),
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert child.returncode == 0, child.stderr
    return json.loads(child.stdout.splitlines()[-1])
