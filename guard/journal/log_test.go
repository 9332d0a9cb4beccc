package journal

import (
	"bytes"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"stet/guard/fault"
)

func parse(stored []byte) (*record, error) {
	reader := logReader{source: bytes.NewReader(stored), size: int64(len(stored))}
	r, err := reader.readHeader()
	if err == nil {
		err = reader.readRest(r, true)
	}
	return r, err
}

func sampleRecord(t testing.TB) []byte {
	s := scenarios["one path many times"]
	f := newFixture(t, s.before)
	stored, err := os.ReadFile(f.path(historyDir, f.mustCommit(s.steps(f)...).ID))
	f.must(err)
	return stored
}

func TestDamageIsNeverReadAsAnotherChange(t *testing.T) {
	stored := sampleRecord(t)
	original, _ := parse(stored)
	for i := range stored {
		if r, err := parse(stored[:i]); err == nil && r.committed || err != nil && err != errCutShort { //nolint:errorlint // not wrapped
			t.Fatalf("cut at byte %d: %v", i, err)
		}
		flipped := slices.Clone(stored)
		flipped[i] ^= 0x10
		if r, err := parse(flipped); err == nil && r.committed && !reflect.DeepEqual(r.change(), original.change()) {
			t.Fatalf("damage at byte %d went unnoticed", i)
		}
	}
}

func FuzzRecord(f *testing.F) {
	stored := sampleRecord(f)
	f.Add(stored, []byte("[]"), []byte("[]"))
	f.Add(stored[:len(stored)/2], []byte(`[{"kind":"move","path":"/a","to":"/b/c"}]`), []byte(`[{"step":0,"made_dirs":99999999999}]`))
	f.Add([]byte(signature), []byte(`[null,{"kind":"write","path":"/a","old_size":-1}]`), []byte(`[{"step":7}]`))
	f.Fuzz(func(t *testing.T, raw, steps, progress []byte) {
		// Checksums stop random bytes early, so the second input has valid frames around them.
		var framed bytes.Buffer
		log := newLogFile(&framed)
		log.queueJSON(headerFrame, header{ID: "00000000000000"})
		log.queueFrame(stepsFrame, steps)
		log.queueFrame(contentFrame)
		log.queueFrame(planFrame, progress)
		log.queueFrame(commitFrame, progress)
		_ = log.buffered.Flush()
		for _, input := range [][]byte{raw, framed.Bytes()} {
			r, err := parse(input)
			if err != nil {
				continue
			}
			for i, done := range r.change().Steps {
				if s := r.steps[i]; !s.valid() || int64(len(done.Old)) != s.OldSize || int64(len(done.New)) != s.NewSize {
					t.Fatalf("accepted %+v", s)
				}
			}
			for _, round := range r.rounds {
				if slices.ContainsFunc(round.steps, func(s *step) bool { return s.operation().revert == nil }) {
					t.Fatal("accepted a round that cannot be taken back")
				}
			}
		}
	})
}

func TestDamagedHistoryIsSkipped(t *testing.T) {
	f := newFixture(t, nil)
	good, bad := f.note(f.root, "", 1), f.note(f.root, "", 1)
	f.must(os.WriteFile(f.path(historyDir, bad), []byte("rubbish"), 0o600))
	f.must(os.Mkdir(f.path(historyDir, "stray"), 0o700))
	f.expectHistory(0, good)
	_, err := f.Load(bad)
	f.expectCode(err, fault.IO)
}

func TestUnreadablePendingRecordTouchesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		old, new, says string
		stays          int
	}{
		"damaged":       {`"kind"`, `"KIND"`, "it is damaged", 0},
		"not a record":  {"stet", "what", "it is damaged", 0},
		"newer version": {"journal 1", "journal 2", "another version", 1},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := scenarios["write"].start(t)
			f.killBeforeCommitPoint("write")
			names, _ := f.list(pendingDir)
			stored, _ := os.ReadFile(f.path(pendingDir, names[0]))
			f.must(os.WriteFile(f.path(pendingDir, names[0]), bytes.Replace(stored, []byte(test.old), []byte(test.new), 1), 0o600))
			if report := f.recover(); !strings.Contains(report, test.says) {
				t.Errorf("reported %q", report)
			}
			f.mustCommit(f.write("a", "newer", "newest"))
			pending, _ := f.list(pendingDir)
			if rescued, _ := f.list(rescuedDir); len(pending) != test.stays || len(rescued) != 1-test.stays {
				t.Errorf("pending %v, rescued %v", pending, rescued)
			}
		})
	}
}
