"""Where the rule files of earlier releases are now, so that an `.include` of one still works."""

MOVED = {
    "cleanup/claims.dl": "storage/views.dl",
    "loops/aliases.dl": "storage/memrefs.dl",
    "ownership/causes.dl": "copies/causes.dl",
    "ownership/copies.dl": "copies/copies.dl",
    "ownership/devices.dl": "storage/devices.dl",
    "ownership/dying.dl": "liveness/dying.dl",
    "ownership/idle.dl": "storage/idle.dl",
    "ownership/imports.dl": "storage/imports.dl",
    "ownership/kin.dl": "ownership/inheritance.dl",
    "ownership/lifetimes.dl": "storage/lifetimes.dl",
    "ownership/liveness.dl": "structure/live_ranges.dl",
    "ownership/names.dl": "storage/names.dl",
    "ownership/order.dl": "copies/order.dl",
    "ownership/parts.dl": "copies/parts.dl",
    "ownership/probe.dl": "liveness/probe.dl",
    "ownership/storage.dl": "storage/roots.dl",
    "program/nesting.dl": "structure/nesting.dl",
    "streams/aliases.dl": "storage/device_work.dl",
    "tensors/overlap.dl": "structure/overlap.dl",
    "tensors/slices.dl": "storage/cuts.dl",
}
