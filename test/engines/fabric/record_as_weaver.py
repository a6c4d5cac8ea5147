"""Runs a load with Weaver's own runner over scripted procedures, and prints the rows that Weaver records."""

import contextlib
import json
import sys
from datetime import datetime, timezone

import weaver.run
import weaver.run.identity
from weaver.catalogue.state import Catalogue
from weaver.errors import LoadError
from weaver.operations.load import run_load
from weaver.runtime.load_result import LoadResult
from weaver.sql.errors import SqlExecutionError
from weaver.workspaces import Workspace

question = json.load(sys.stdin)
written = {}


class Writer:
    def submit(self, table, row):
        public = {column.public_name: column.to_public(row.get(column.name)) for column in table.columns}
        written.setdefault(table.name, []).append(public)

    update = submit

    def flush(self):
        pass


class Session:
    workflow_id = None

    def execute_run(self, run, workspace):
        return run.call(self)

    def __getattr__(self, _):
        return lambda *args, **options: contextlib.nullcontext()


def dispatch(node, **_):
    outputs = question["outputs"][node.node_id.rsplit("/", 1)[1]]
    if "error" in outputs:
        raise SqlExecutionError(outputs["message"])
    return LoadResult.from_row(outputs) if outputs["succeeded"] is not None else None


weaver.run.dispatch_primitive = dispatch
weaver.run.identity.identity_messages = lambda *args, **options: {}
with contextlib.suppress(LoadError):
    run_load(
        Session(),
        workspace=Workspace(workspace="Airline", catalogue="Warehouse/Weaver"),
        state=weaver.run.RunState(catalogue=Catalogue.from_mapping(question["catalogue"], writer=Writer())),
        items=(),
        fault_tolerant=question["fault_tolerant"],
        concurrency=1,
    )


def as_stored(instant: datetime):
    return instant.replace(tzinfo=instant.tzinfo or timezone.utc).strftime("%Y-%m-%d %H:%M:%S.%f")


json.dump(written, sys.stdout, default=as_stored)
