# Include this in each data stream type. It turns on the sequence count, by which the host counts the
# packets that a link loses, and gives events a header of 6 bytes where barectf's default has 16.
$default-clock-type-name: cpu
$features:
  packet:
    total-size-field-type: byte-packed-uint32
    content-size-field-type: byte-packed-uint32
    beginning-timestamp-field-type: byte-packed-uint64
    end-timestamp-field-type: byte-packed-uint64
    # barectf counts in 32 bits; in a wider field their wrap would look like a reset.
    discarded-event-records-counter-snapshot-field-type: byte-packed-uint32
    sequence-number-field-type: byte-packed-uint32
  event-record:
    type-id-field-type: byte-packed-uint16
    timestamp-field-type: byte-packed-uint32
