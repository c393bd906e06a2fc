"""The Python values of a model's settings and schema, as JSON for the model file's header."""

import datetime
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from causalda_core.data.encoding import Encoder
from causalda_core.data.seen_ranges import SeenRanges
from causalda_core.data.value_ranges import Range
from causalda_core.graph.causal_graph import CausalGraph
from causalda_core.models.correcting.source_errors import SourceErrors
from causalda_core.models.recipe import Recipe
from causalda_core.models.targets.fork import Fork
from causalda_core.names import plain


def packed(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _pack(value) for name, value in named.items()}


def unpacked(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _unpack(value) for name, value in named.items()}


def _pack(value: Any) -> Any:
    """A value as JSON. What JSON lacks becomes ``{type: content}``, and any other object its text."""
    match value:
        case None:
            return None
        case list():
            return [_pack(item) for item in value]
        case tuple():
            return {"tuple": [_pack(item) for item in value]}
        case dict():
            return {"items": [[_pack(key), _pack(item)] for key, item in value.items()]}
        case Fork():
            return {"fork": asdict(value)}
        case SourceErrors():
            return {"errors": asdict(value)}
        case CausalGraph():
            return {
                "graph": replace(value, evidence=value.evidence and value.evidence.on_modules(value.label)).to_dict()
            }
        case Encoder():
            return {"encoder": value.to_list()}
        case Range():
            return {"range": packed(asdict(value))}
        case Recipe():
            return {"recipe": packed(asdict(value))}
        case SeenRanges():
            return {"seen": value.to_dict()}
        case datetime.datetime():
            return {"time": value.isoformat()}
        case datetime.date():
            return {"date": value.isoformat()}
    return plain(value)


def _unpack(value: Any) -> Any:
    match value:
        case list():
            return [_unpack(item) for item in value]
        case {"tuple": items}:
            return tuple(_unpack(items))
        case {"items": items}:
            return {_unpack(key): _unpack(item) for key, item in items}
        case {"fork": parts}:
            return Fork.from_dict(parts)
        case {"errors": parts}:
            return SourceErrors(**parts)
        case {"graph": document}:
            return CausalGraph.from_dict(document)
        case {"encoder": columns}:
            return Encoder.from_list(columns)
        case {"range": parts}:
            return Range(**unpacked(parts))
        case {"recipe": parts}:
            return Recipe(**unpacked(parts))
        case {"seen": parts}:
            return SeenRanges.from_dict(parts)
        case {"time": text}:
            return pd.Timestamp(text)
        case {"date": text}:
            return datetime.date.fromisoformat(text)
    return value
