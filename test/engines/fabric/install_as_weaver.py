"""Prints the columns of Weaver's catalogue, and the script with which Weaver installs each table's load procedure."""

import json
import sys

from weaver.catalogue.tables import CATALOGUE_TABLES
from weaver.declaration import parse_item_repository
from weaver.locations import Location

documents = parse_item_repository(Location(sys.argv[1])).source_documents
json.dump(
    {
        "tables": {
            table.name: [[column.public_name, column.warehouse_type, column.not_null] for column in table.columns]
            for table in CATALOGUE_TABLES
        },
        "installers": [
            document.create_load(item=key.item).payload.decode()
            for key, document in documents.items()
            if str(key.item) != "Warehouse/_weaver"
        ],
    },
    sys.stdout,
)
