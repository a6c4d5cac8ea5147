"""A Fabric session on real Spark, where one catalog stands for Fabric's `workspace.lakehouse`."""

import session  # noqa: F401
from local_spark import new_session  # noqa: F401
from weaver.spark import FabricSparkTarget

FabricSparkTarget.namespace = ("spark_catalog",)
