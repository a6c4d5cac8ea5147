"""Answers, for each catalogue on stdin, with Weaver's own health and dry runs. Nothing here plans."""

import contextlib
import json
import sys
from datetime import datetime

import weaver.operations.mirror
from weaver.catalogue.state import Catalogue
from weaver.declaration.model import WeaverItemId
from weaver.errors import WeaverError
from weaver.health import assess_load
from weaver.operations.load import _refuse_conflicting_modes, run_load
from weaver.run import RunState
from weaver.workspaces import Workspace


class OfflineSession:
    """A dry run asks its session for progress reports alone."""

    def step(self, *_):
        return contextlib.nullcontext()

    def execute_run(self, run, workspace):
        return run.call(self)

    def __getattr__(self, _):
        return lambda *args, **options: True


WORKSPACE = Workspace(workspace="Test", catalogue="Warehouse/Weaver")


def dry_run(catalogue, request):
    try:
        _refuse_conflicting_modes(stale=request["stale"], reload=request["reload"], as_of=None)
        report = run_load(
            OfflineSession(),
            workspace=WORKSPACE,
            state=RunState(catalogue=catalogue),
            items=tuple(WeaverItemId.parse(item) for item in request["items"]),
            as_of=datetime.fromisoformat(request["as_of"]),
            dry_run=True,
            **{name: request[name] for name in ("names", "ancestors", "descendants", "stale", "reload")},
        ).to_mapping()
    except WeaverError as error:
        return {"refused": str(error)}
    return report


def answer(question):
    catalogue = Catalogue.from_mapping(question["catalogue"])
    source = Catalogue.from_mapping(question["mirrored"])
    weaver.operations.mirror.mirrored_source = lambda *args, **options: source
    try:
        assessment = assess_load(catalogue, as_of=datetime.fromisoformat(question["as_of"]), source=source)
    except WeaverError as error:
        return {"runs": [{"refused": str(error)} for _ in question["requests"]]}
    return {
        "health": {
            str(subject.identity): [subject.severity, *(finding.code for finding in subject.findings)]
            for subject in assessment.subjects
        },
        "runs": [dry_run(catalogue, request) for request in question["requests"]],
    }


json.dump([answer(question) for question in json.load(sys.stdin)], sys.stdout)
