"""Calls what Weaver installed in a Lakehouse, from inside a Fabric Spark session.

Weaver's public load functions also record the load, each under a new workflow ID. Its Runner records nothing unless
asked, so each node is run through the Runner, and Heddle records the node with the rest of the run.
"""

import re
import threading
from datetime import datetime, timezone
from typing import TYPE_CHECKING, Any, Callable

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

NEVER_LOADED = datetime(1900, 1, 1, tzinfo=timezone.utc)


class Program:
    def __init__(self, spark: "SparkSession") -> None:
        self._spark = spark
        self._opening = threading.Lock()
        self._weaver = None
        self._readable = set()

    def load(self, place: dict, item: str, name: str, policy: dict) -> dict:
        with self._opening:
            self._weaver = self._weaver or open_weaver(self._spark, place)
        return self._weaver(item, name, policy)

    def open_files(self, paths: list) -> None:
        """Reads a row of each file. A count would prove nothing, as Delta can answer it from statistics."""
        for path in paths:
            if path not in self._readable:
                self._spark.read.parquet(path).take(1)
                self._readable.add(path)


def open_weaver(spark: "SparkSession", place: dict) -> Callable[..., dict]:
    """Reads the catalogue once, and gives a function that loads one object."""
    environment = f"Environment {place['environment']}"
    try:
        import weaver
    except ImportError as error:
        message = f"Weaver cannot be imported in {environment}: {error}."
        raise Problem("environment_without_weaver", message, "Add weaverstack to it, and publish it.") from error
    try:
        from weaver.catalogue.state import Catalogue
        from weaver.declaration.model import WeaverItemId
        from weaver.run import Runner, RunRequest, RunState, dispatch_primitive
        from weaver.run.runner import Lanes
        from weaver.run.state import read_installed_catalogue
        from weaver.sessions import NotebookSession
        from weaver.workspaces import Workspace
    except ImportError as error:
        message = f"Heddle cannot call Weaver {getattr(weaver, '__version__', '')} in {environment}: {error}."
        raise Problem("weaver_version", message, "Heddle is tested with weaverstack 0.10.") from error

    moved_bookmarks = {}

    class RunCatalogue(Catalogue):
        """The catalogue as it was read, with the bookmarks that this run has moved since."""

        def dag(self) -> Any:
            return graph

        def bookmark(self, identity: Any) -> datetime:
            return moved_bookmarks.get(identity) or super().bookmark(identity)

    class SideBySide(NotebookSession):
        """Gives each load its own settings and temporary views. Weaver's own way to do that needs Spark 4."""

        def spark(self, workspace: Any = None) -> "SparkSession":
            return type(spark)(spark.sparkContext, spark._jsparkSession.cloneSession())

    workspace = Workspace(**place)
    session = SideBySide(workspace=workspace, spark=spark)
    read = read_installed_catalogue(session=session, workspace=workspace)
    graph = read.dag()
    state = RunState(catalogue=RunCatalogue.from_mapping(read.to_mapping(), writer=read.writer, session=session))

    def dispatch(node: Any, **options: Any) -> Any:
        if options["reload"]:
            moved_bookmarks[node.logical_id] = NEVER_LOADED
        result = dispatch_primitive(node, **options)
        if result.bookmark_datetime:
            moved_bookmarks[node.logical_id] = result.bookmark_datetime
        return result

    def load(item: str, name: str, policy: dict) -> dict:
        request = RunRequest.load([WeaverItemId.parse(item)], names=[re.escape(name)], **policy)
        runner = Runner(state, request, workspace=workspace)
        (node,) = runner.run(session=session, dispatch=dispatch, lanes=Lanes()).nodes
        return node.to_mapping()

    return load
