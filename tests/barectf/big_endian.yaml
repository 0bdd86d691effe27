# barectf copies aligned integers in the host's order, but writes bit-packed ones in the declared
# order. With every integer bit-packed, any host therefore yields a big-endian trace.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [trace-type.yaml]
    native-byte-order: big-endian
    uuid: 0c7a3d15-62be-4f08-a9d4-e1583b7c2f60
    $field-type-aliases:
      event-u32: bit-packed-uint32
      event-u64: bit-packed-uint64
    $features:
      magic-field-type: bit-packed-uint32
      uuid-field-type: true
      data-stream-type-id-field-type: bit-packed-uint32
    data-stream-types:
      first:
        $features:
          packet:
            total-size-field-type: bit-packed-uint32
            content-size-field-type: bit-packed-uint32
            beginning-timestamp-field-type: bit-packed-uint64
            end-timestamp-field-type: bit-packed-uint64
            discarded-event-records-counter-snapshot-field-type: bit-packed-uint32
            sequence-number-field-type: bit-packed-uint32
          event-record:
            type-id-field-type: bit-packed-uint16
            timestamp-field-type: bit-packed-uint64
