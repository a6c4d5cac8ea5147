"""A Fabric Spark session for the real Weaver, whose catalogue comes from a file in place of a Warehouse."""

import importlib.util
import json
import os
import sys
from pathlib import Path

from no_spark import new_session  # noqa: F401


def refuse_network(event, arguments):
    if event not in ("socket.connect", "socket.getaddrinfo"):
        return
    host = arguments[1][0] if event == "socket.connect" else arguments[0]
    if host != "127.0.0.1":
        raise OSError("This session may use only loopback.")


sys.addaudithook(refuse_network)

if importlib.util.find_spec("weaver"):
    from weaver.catalogue import state

    # Its writer refuses every write, so a load that tried to record itself would fail.
    mapping = json.loads(Path(os.environ["ONELAKE"], "catalogue.json").read_text())
    state.catalogue_for = lambda session, workspace, tables: state.Catalogue.from_mapping(mapping, session=session)
