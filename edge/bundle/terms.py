"""Where each part of a bundle comes from, and under which terms."""

from collections import defaultdict
from pathlib import Path

from edge.bundle.reader import Bundle

_SHIPPED = "Research use"  # how the terms of the shipped parts begin


def parts_by_terms(bundle: Bundle) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = defaultdict(list)
    for name, file in bundle.manifest.files.items():
        if Path(name).stem not in parts[file.licence]:
            parts[file.licence].append(Path(name).stem)
    return dict(parts)


def describe_terms(bundle: Bundle) -> str:
    found = parts_by_terms(bundle)
    lines = ["its parts, with their origin and terms:"]
    lines += [f"  {', '.join(parts)}: {terms}" for terms, parts in found.items()]
    if any(terms.startswith(_SHIPPED) for terms in found):
        lines.append("some are for research only; facelatch train --from-scratch uses none of the shipped ones")
    return "\n".join(lines)
