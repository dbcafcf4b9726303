"""What a serving process sets up for itself. Nothing here starts Ray."""

import json
import subprocess
import sys

HALFWAY = """
import sys
from pianofi.serving.logs import keep_lines_whole, log
keep_lines_whole()
sys.stderr.write('{"event": "forwarded"}')
log("gateway", "own")
sys.stderr.write("\\n")
"""


def test_a_record_never_lands_inside_a_forwarded_line():
    done = subprocess.run([sys.executable, "-u", "-c", HALFWAY], capture_output=True, text=True, check=True)
    assert [json.loads(line)["event"] for line in done.stderr.splitlines()] == ["own", "forwarded"]


def test_long_turns_leave_the_priority_as_the_operator_set_it():
    code = "import os; from pianofi.serving.scheduling import take_long_turns; before = os.nice(3); take_long_turns()"
    subprocess.run([sys.executable, "-c", f"{code}; assert os.nice(0) == before"], check=True)
