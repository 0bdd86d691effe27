%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  $include: [hwtrace-trace.yaml]
  # barectf numbers streams in the order of their names. These name them in hwtrace's reports.
  environment: {hwtrace_stream_0: app, hwtrace_stream_1: crash}
  type:
    native-byte-order: little-endian
    clock-types:
      cpu: {frequency: 25000000}
    data-stream-types:
      app:
        $include: [hwtrace-stream.yaml]
        event-record-types:
          job:
            payload-field-type:
              class: struct
              members:
                - number: byte-packed-uint32
                - square: byte-packed-uint64
          tick:
            payload-field-type:
              class: struct
              members:
                - number: byte-packed-uint32
          frame:
            payload-field-type:
              class: struct
              members:
                - data: {field-type: {class: dynamic-array, element-field-type: uint8}}
      crash:
        $include: [hwtrace-stream.yaml]
        event-record-types:
          hard_fault:
            payload-field-type:
              class: struct
              members:
                - jobs: byte-packed-uint32
                - ticks: byte-packed-uint32
