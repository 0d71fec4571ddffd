// Package faulttest holds only tests: what a world promises when processes die, disks fill, files are damaged and
// programs change. They use the public API, real files and the real shell. SQLECS_LONG=1 runs more rounds.
package faulttest
