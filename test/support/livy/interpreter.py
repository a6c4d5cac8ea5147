"""The Python behind the Livy stand-in. It reads statements as JSON lines, and answers as Livy's own shell does.

Its argument is a file that defines `new_session()`, which gives the value of `spark` in a session.
"""

import io
import json
import os
import runpy
import sys

# Whatever a child process prints must not be taken for an answer.
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
new_session = runpy.run_path(sys.argv[1])["new_session"]
sessions = {}

for line in sys.stdin:
    statement = json.loads(line)
    sys.stdout = io.StringIO()
    try:
        if statement["session"] not in sessions:
            sessions[statement["session"]] = {"spark": new_session()}
        exec(statement["code"], sessions[statement["session"]])
        output = {"status": "ok", "data": {"text/plain": sys.stdout.getvalue().strip()}}
    except Exception as error:
        output = {"status": "error", "ename": type(error).__name__, "evalue": str(error), "traceback": []}
    print(json.dumps(output), file=answers, flush=True)
