"""A Fabric Spark session for the real Weaver, whose catalogue comes from a file in place of a Warehouse."""

import importlib.util
import json
import os
import sys
from pathlib import Path

from no_spark import new_session  # noqa: F401


def refuse_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise OSError("This session may not use the network.")


sys.addaudithook(refuse_network)

if importlib.util.find_spec("weaver"):
    from weaver.catalogue import state

    # Its writer refuses every write, so a load that tried to record itself would fail.
    mapping = json.loads(Path(os.environ["ONELAKE"], "catalogue.json").read_text())
    state.catalogue_for = lambda session, workspace, tables: state.Catalogue.from_mapping(mapping, session=session)
