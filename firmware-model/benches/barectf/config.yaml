%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    clock-types:
      cpu: {$c-type: uint64_t}
    data-stream-types:
      bench:
        $default-clock-type-name: cpu
        $features:
          event-record: {type-id-field-type: uint32, timestamp-field-type: uint32}
        event-record-types:
          sample:
            payload-field-type:
              class: struct
              members: [{a: uint32}, {b: uint32}, {c: uint64}]
