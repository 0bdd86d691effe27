# barectf's default features: no UUID and no sequence count.
%YAML 1.2
--- !<tag:barectf.org,2020/3/config>
trace:
  type:
    $include: [trace-type.yaml]
