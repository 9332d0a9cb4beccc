//go:build race

package stettest

// Race says that the tests, and so the binary, have the race detector.
const Race = true
