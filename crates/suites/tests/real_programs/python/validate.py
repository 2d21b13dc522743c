"""Prints a line for each YAML file: `valid`, or what the JSON Schema has against it."""

import json
import sys
from pathlib import Path

import jsonschema  # type: ignore[import-untyped]
import yaml  # type: ignore[import-untyped]

schema_file, *files = map(Path, sys.argv[1:])
schema = json.loads(schema_file.read_text())
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
for file in files:
    # Through JSON, as an editor sees it: a time is a string.
    document = json.loads(json.dumps(yaml.safe_load(file.read_text()), default=str))
    error = jsonschema.exceptions.best_match(validator.iter_errors(document))
    print(f"{error.json_path}: {error.message}" if error else "valid")
