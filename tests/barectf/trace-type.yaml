# What the configurations share, unless they say otherwise.
$include: [stdint.yaml]
native-byte-order: little-endian
$field-type-aliases:
  event-u32: byte-packed-uint32
  event-u64: byte-packed-uint64
clock-types:
  cpu: {frequency: 1000000, $c-type: uint64_t}
data-stream-types:
  first:
    $include: [events.yaml]
