# The events that driver.h traces. Each configuration defines `event-u32` and `event-u64`.
$default-clock-type-name: cpu
event-record-types:
  note:
    payload-field-type:
      class: struct
      members:
        - n: event-u32
        - text: {field-type: {class: string}}
  sample:
    payload-field-type:
      class: struct
      members:
        - n: event-u32
        - delta: {field-type: {class: sint, size: 12}}
        - wide: event-u64
