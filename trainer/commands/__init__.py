"""The commands of the workstation, found by `edge.cli` through entry points."""
