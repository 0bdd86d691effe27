# Two streams, with the UUID and the sequence count turned on.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [trace-type.yaml]
    uuid: 5b0e2f6c-9a41-4c7d-8e13-27d6f0a4b9c8
    $features: {uuid-field-type: true}
    data-stream-types:
      first:
        $features: &features
          packet: {sequence-number-field-type: true}
      second:
        $include: [events.yaml]
        $features: *features
