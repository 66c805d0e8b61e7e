# Each *_test.c is a program, which tests/test_unit.py runs.
foreach source : run_command('find', '.', '-name', '*_test.c', '-printf', '%f ', check: true).stdout().split()
  executable(source.split('.')[0], source, dependencies: spoor)
endforeach
