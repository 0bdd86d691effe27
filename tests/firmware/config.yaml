# The streams of driver.c. `bus` has extra context members, and `odd` lacks the platform's layout.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  $include: [hwtrace-trace.yaml]
  type:
    native-byte-order: little-endian
    data-stream-types:
      app:
        $include: [hwtrace-stream.yaml]
        event-record-types:
          app:
            payload-field-type:
              class: struct
              members:
                - number: byte-packed-uint32
                - cycles: byte-packed-uint64
                - data: {field-type: {class: dynamic-array, element-field-type: uint8}}
                - flags: uint8
          idle: {}
          padded:
            payload-field-type:
              class: struct
              members:
                - wide: {field-type: {class: uint, size: 64, alignment: 64}}
                - data: {field-type: {class: dynamic-array, element-field-type: uint8}}
      bus:
        $include: [hwtrace-stream.yaml]
        packet-context-field-type-extra-members:
          - core: uint8
        event-record-types:
          bus:
            payload-field-type:
              class: struct
              members:
                - number: byte-packed-uint32
                - cycles: byte-packed-uint64
                # So that a packet's content ends within a byte.
                - flags: {field-type: {class: uint, size: 3, alignment: 1}}
      odd:
        $default-clock-type-name: cpu
        event-record-types:
          odd: {}
