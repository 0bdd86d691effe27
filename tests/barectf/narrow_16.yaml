# Sizes and times of 16 bits, and counts of 8. The times and the counts wrap.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [trace-type.yaml]
    $features: {data-stream-type-id-field-type: uint8}
    data-stream-types:
      first:
        $features:
          packet:
            total-size-field-type: byte-packed-uint16
            content-size-field-type: byte-packed-uint16
            beginning-timestamp-field-type: byte-packed-uint16
            end-timestamp-field-type: byte-packed-uint16
            discarded-event-records-counter-snapshot-field-type: uint8
            sequence-number-field-type: uint8
          event-record:
            type-id-field-type: uint8
            timestamp-field-type: byte-packed-uint16
