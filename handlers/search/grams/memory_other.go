//go:build !unix

package grams

func allocateRows(count int) ([]row, error) { return make([]row, count), nil }

func releaseRows([]row) {}
