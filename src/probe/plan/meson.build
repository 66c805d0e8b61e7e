sources += files(
  'comparison.c',
  'filter.c',
  'filter_subject.c',
  'glob_steps.c',
  'point_plan.c',
  'point_simulation.c',
  'tracepoint_plan.c',
)
