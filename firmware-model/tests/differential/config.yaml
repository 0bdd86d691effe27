# The stream of emitter/differential.rs, with fields of the same widths and alignments as the model's.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [stdint.yaml]
    native-byte-order: little-endian
    uuid: auto
    $field-type-aliases:
      word-uint64: {class: uint, size: 64, alignment: 32}
    $features:
      magic-field-type: uint32
      uuid-field-type: true
      data-stream-type-id-field-type: uint32
    clock-types:
      cpu: {$c-type: uint64_t, frequency: 48000000, origin-is-unix-epoch: false}
    data-stream-types:
      main:
        $default-clock-type-name: cpu
        $features:
          packet:
            total-size-field-type: uint32
            content-size-field-type: uint32
            beginning-timestamp-field-type: word-uint64
            end-timestamp-field-type: word-uint64
            discarded-event-records-counter-snapshot-field-type: word-uint64
            sequence-number-field-type: uint32
          event-record:
            type-id-field-type: {class: uint, size: 5, alignment: 32}
            timestamp-field-type: {class: uint, size: 27, alignment: 1}
        packet-context-field-type-extra-members:
          - core: uint8
          - loads: {field-type: {class: dynamic-array, element-field-type: byte-packed-uint16}}
        event-record-types:
          frame:
            payload-field-type:
              class: struct
              members:
                - data: {field-type: {class: dynamic-array, element-field-type: uint8}}
          note:
            payload-field-type:
              class: struct
              members:
                - level: {field-type: {class: uint, size: 3, alignment: 1}}
                - text: {field-type: {class: string}}
          sample:
            payload-field-type:
              class: struct
              members:
                # First, where it is aligned anyway: barectf drops an unaligned real's fraction.
                - volts: {field-type: {class: real, size: 32, alignment: 32}}
                - delta: {field-type: {class: sint, size: 12, alignment: 1}}
                - wide: bit-packed-uint64
          tick:
            payload-field-type:
              class: struct
              members:
                - n: bit-packed-uint32
