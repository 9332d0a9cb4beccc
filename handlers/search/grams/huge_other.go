//go:build unix && !linux

package grams

func preferHugePages([]byte) {}
