//go:build !amd64

package grams

func markByVectors(*[1 << maxWidthLog]byte, []byte) (grams int) { return 0 }
