descriptions += files(
  'basic.calls',
  'style.calls',
  'time_types.calls',
  'uring.calls',
)
