descriptions += files(
  'interface_names.calls',
  'message.calls',
)
