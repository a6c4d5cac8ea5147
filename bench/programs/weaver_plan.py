"""Times Weaver from catalogue rows in memory to an ordered plan of every object."""

import json
import time

from weaver.catalogue.state import Catalogue
from weaver.load_plan import load_dag

with open("catalogue.json", encoding="utf-8") as file:
    mapping = json.load(file)

samples = []
for _ in range(5):
    started, cpu_before = time.perf_counter(), time.process_time()
    dag = Catalogue.from_mapping(mapping).dag()
    order = load_dag(dag, items=list(dag.installations)).order()
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_before
    samples.append({"milliseconds": seconds * 1000, "cpuMilliseconds": cpu_seconds * 1000})

print(json.dumps({"samples": samples, "order": [node.node_id for node in order]}))
