# A packet context whose length varies, ahead of events with fields aligned to 64 bits.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [trace-type.yaml]
    $field-type-aliases:
      event-u32: uint32
      event-u64: uint64
    data-stream-types:
      first:
        $features:
          packet: {sequence-number-field-type: true}
        packet-context-field-type-extra-members:
          - core: uint8
          - task: {field-type: {class: string}}
          # Byte-aligned, as Babeltrace 1.5 fails to align an empty sequence, in any trace.
          - loads: {field-type: {class: dynamic-array, element-field-type: byte-packed-uint16}}
