"""As much of Spark's surface as code that runs no Spark job touches, so that its tests need no JVM."""

import os
import threading
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlparse


def onelake(url):
    """Where the stand-in for OneLake keeps an abfss:// address."""
    address = urlparse(url)
    return Path(os.environ["ONELAKE"], address.username, address.path.lstrip("/"))


class Context:
    def __init__(self):
        self.cancelled = threading.Event()

    def cancelAllJobs(self):
        self.cancelled.set()

    def __getattr__(self, _):
        return lambda *_: None


class Session:
    def __init__(self, context=None, _clone=None):
        self.sparkContext = context or Context()
        self._jsparkSession = SimpleNamespace(cloneSession=object)
        self.read = SimpleNamespace(parquet=lambda url: SimpleNamespace(take=lambda _: onelake(url).read_bytes()))


new_session = Session
