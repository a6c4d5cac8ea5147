"""Prints the rows that Weaver would store for the project whose path is on stdin, and its plan of them."""

import json
import sys

from weaver.catalogue.state import Catalogue, for_targets
from weaver.declaration import parse_item_repository
from weaver.load_plan import load_dag
from weaver.locations import Location

repository = parse_item_repository(Location(json.load(sys.stdin)))
kinds = {item.identity: item.identity.item_type.lower() for item in repository.items}
shortcuts = [each.destination for each in (*repository.shortcuts, *repository.logical_shortcuts)]
mapping = for_targets(Catalogue.from_repository(repository), repository, shortcuts, kinds).to_mapping()
for entry in mapping["items"]:
    item_type, name = entry["item"].split("/")
    entry["tables"]["Installation"] = [{"item_type": item_type, "item_name": name, "target_name": name}]

plan = load_dag(Catalogue.from_mapping(mapping).dag(), items=list(kinds))
json.dump({"catalogue": mapping, "order": [node.node_id for node in plan.order()], "edges": plan.edges}, sys.stdout)
