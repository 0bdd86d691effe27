# For the reading benchmark: barectf's default features, and events of 24 bytes.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    clock-types:
      cpu: {frequency: 100000000, $c-type: uint64_t}
    data-stream-types:
      main:
        $default-clock-type-name: cpu
        event-record-types:
          transfer:
            payload-field-type:
              class: struct
              members:
                - address: uint32
                - length: uint16
                - queue: uint8
                - status: uint8
          credit:
            payload-field-type:
              class: struct
              members:
                - total: uint32
                - change: int32
