# For tests/test_go_stripped.py.
executable('compare_go', 'compare_go.c', dependencies: spoor)
