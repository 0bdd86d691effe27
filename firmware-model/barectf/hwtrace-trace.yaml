# Include this in the configuration's `trace`. It gives packets the header that hwtrace.c expects, and
# tells the host of their CRC trailer. Set the frequency of the clock `cpu` yourself.
environment:
  hwtrace_packet_trailer: crc32
type:
  $include: [stdint.yaml]
  # A new one at each generation, so a changed layout cannot pass for the old one.
  uuid: auto
  $features:
    magic-field-type: byte-packed-uint32
    uuid-field-type: true
    data-stream-type-id-field-type: byte-packed-uint32
  clock-types:
    cpu: {$c-type: uint64_t}
