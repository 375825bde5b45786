// Loaded before the command line, so that it takes its standard input and output for a terminal.
process.stdin.isTTY = true
process.stdout.isTTY = true
