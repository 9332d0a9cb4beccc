//go:build unix

package journal

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"strings"
	"testing"
)

// The record is spelled out, so that a change to the writer cannot change it too.
func TestVersionOneStaysReadable(t *testing.T) {
	stored := []byte(signaturePrefix + "1\n")
	for _, frame := range []string{
		`H{"id":"0hpnqoq1t8orp5","time":"2027-01-02T03:04:05Z","workspace":"/ws","tool":"patch_file","caller":"assistant","title":"Edit a"}`,
		`S[{"kind":"write","path":"/ws/a","encoding":"utf-8","old_size":6,"new_size":7,"same_head":2,"same_tail":3}]`,
		"Ba\nb\nc\nBB",
		`P[{"step":0,"existed":true}]`, `A[{"step":0,"existed":true}]`, `C[{"step":0,"existed":true}]`,
	} {
		payload := []byte(frame[1:])
		stored = binary.LittleEndian.AppendUint64(append(stored, frame[0]), uint64(len(payload)))
		stored = append(binary.LittleEndian.AppendUint32(stored, crc32.ChecksumIEEE(payload)), payload...)
	}
	r, err := parse(stored)
	if err != nil {
		t.Fatal(err)
	}
	change := r.change()
	if step := change.Steps[0]; !r.committed || change.Title != "Edit a" || !step.Existed || string(step.Old) != "a\nb\nc\n" || string(step.New) != "a\nBB\nc\n" {
		t.Fatalf("got %+v", change)
	}
}

func TestASmallEditOfALargeFileIsStoredOnce(t *testing.T) {
	old := strings.Repeat("0123456789\n", 10_000)
	edited := old[:50_000] + "edit" + old[50_001:]
	f := newFixture(t, tree{"a": old})
	id := f.mustCommit(f.write("a", old, edited)).ID
	change, err := f.Load(id)
	f.must(err)
	stored, err := os.Stat(f.path(historyDir, id))
	f.must(err)
	if !bytes.Equal(change.Steps[0].New, []byte(edited)) || stored.Size() > int64(len(old))+4096 {
		t.Fatalf("the record has %d bytes, and gives back %d", stored.Size(), len(change.Steps[0].New))
	}
}
