"""Runs Heddle's calls inside Spark's driver.

A Livy session runs one statement at a time, and cannot tell a repeated statement from a new one. So a statement
only starts calls, each on a thread of its own, and collects those that have ended. Calls are numbered and none
starts twice, which makes every statement safe to send again.
"""

import base64
import json
import sys
import threading
from typing import TYPE_CHECKING, Any, Optional

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Problem(Exception):
    """A failure with a code and a remedy of its own."""

    def __init__(self, code: str, message: str, remedy: Optional[str] = None) -> None:
        super().__init__(message)
        self.code = code
        self.remedy = remedy


def described(error: BaseException) -> dict:
    if isinstance(error, Problem):
        return {"code": error.code, "message": str(error), "help": error.remedy}
    cause = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    if cause is None:
        return {"code": "spark", "message": f"{type(error).__name__}: {error}"}
    # A failed task is wrapped in several layers, each with a stack trace. The innermost says what went wrong.
    while cause.getCause() is not None and not (cause.getMessage() or "").startswith("["):
        cause = cause.getCause()
    while "TASK_WRITE_FAILED" in (cause.getMessage() or "") and cause.getCause() is not None:
        cause = cause.getCause()
    return {"code": "spark", "message": cause.getMessage() or cause.toString()}


class Worker:
    def __init__(self, spark: "SparkSession", program: Any) -> None:
        self._context = spark.sparkContext
        self._program = program
        self._last_started = 0
        self._running = set()
        self._ended = {}
        self._changed = threading.Condition()

    def exchange(self, marker: str, encoded: str) -> None:
        request = json.loads(base64.b64decode(encoded))
        with self._changed:
            for number in request["forget"]:
                self._ended.pop(number, None)
            for call in request["start"]:
                self._start(call)
            self._cancel(self._running.intersection(request["cancel"]))
            self._changed.wait_for(lambda: self._ended or not self._running, request["waitMilliseconds"] / 1000)
            ended = json.dumps(list(self._ended.values()), default=str)
        # Authored code may print at any moment, so the answer is one write, on a line of its own.
        sys.stdout.write(f"\n{marker}{ended}\n")

    def _start(self, call: dict) -> None:
        if call["number"] > self._last_started:
            self._last_started = call["number"]
            self._running.add(call["number"])
            threading.Thread(target=self._run, args=(call,), daemon=True).start()

    def _cancel(self, numbers: set) -> None:
        # Under Apache Livy, Python threads are not pinned to JVM threads, so a job may not be in its call's group.
        if numbers and numbers == self._running:
            self._context.cancelAllJobs()
        for number in numbers:
            self._context.cancelJobGroup(f"heddle-{number}")

    def _run(self, call: dict) -> None:
        number = call["number"]
        ending = {"error": {"code": "spark", "message": "Spark's driver stopped answering."}}
        try:
            self._context.setJobGroup(f"heddle-{number}", call["title"], True)
            ending = {"value": getattr(self._program, call["method"])(**call["arguments"])}
        except BaseException as error:  # Authored code may call sys.exit().
            ending = {"error": described(error)}
        finally:
            with self._changed:
                self._running.discard(number)
                self._ended[number] = {"number": number, **ending}
                self._changed.notify_all()
