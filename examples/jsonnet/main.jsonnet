local k = import 'k.libsonnet';

function(values) [
  k.service('shop-' + name, values.ports[name]) { metadata+: { namespace: std.extVar('env') } }
  for name in std.objectFields(values.ports)
]
