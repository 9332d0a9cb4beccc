package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"stet/server/wire"
)

func measureCommits(b *bench) error {
	texts, err := b.readSamples()
	if err != nil {
		return err
	}
	owner, err := b.newSidecar("", nil)
	if err != nil {
		return err
	}
	t := b.report.table("Commits", "Change", "stet", "Bare system calls", "stet / bare")
	t.note = "The one-file rows time `stet/commit` alone. The others time the proposal as well."
	return errors.Join(b.measureOneFile(owner, texts, t), b.measureBatches(owner, texts, t), b.measureAppends(owner, t))
}

func addCommitRow(t *table, label string, times medians) {
	t.addTimes(label, times, []string{stet, bare}, ratioOf(times[stet], times[bare]))
}

// commit proposes a change and approves it.
func (s *sidecar) commit(call request) (proposing, committing time.Duration, err error) {
	proposal, proposing, err := s.propose(call.tool, call.arguments)
	if err != nil {
		return 0, 0, err
	}
	var result struct{ Status string }
	committing, err = s.call(wire.Commit, object{"id": proposal.ID}, &result)
	if err == nil && result.Status != wire.Committed {
		err = fmt.Errorf("the commit answered %q", result.Status)
	}
	return proposing, committing, err
}

// replaceDurably is the least that an atomic, synced change takes: for each file
// a write, an fsync and a rename, and then an fsync of their one directory.
func (at place) replaceDurably(some files) (time.Duration, error) {
	start := time.Now()
	var dir string
	for name, content := range some {
		path := at.path(name)
		dir = filepath.Dir(path)
		if err := writeSynced(path+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, content); err != nil {
			return 0, err
		}
		if err := os.Rename(path+".tmp", path); err != nil {
			return 0, err
		}
	}
	opened, err := os.Open(dir)
	if err != nil {
		return 0, err
	}
	err = errors.Join(opened.Sync(), opened.Close())
	return time.Since(start), err
}

// patchRace has stet and the bare system calls make the same change to n files.
// Each trial starts from files that are on the disk, so no fsync pays for the set-up.
func (b *bench) patchRace(sampling pace, owner *sidecar, n int, text string, work func(files) (time.Duration, error)) (medians, error) {
	original, edited := numbered("commits", n, text), numbered("commits", n, patched(text))
	fromOriginal := func(change trial) trial {
		return func() (time.Duration, error) {
			if err := owner.put(original); err != nil {
				return 0, err
			}
			if err := b.flush(owner.root); err != nil {
				return 0, err
			}
			took, err := change()
			return took, errors.Join(err, owner.verify(edited))
		}
	}
	return sampling.race(field{
		stet: fromOriginal(func() (time.Duration, error) { return work(original) }),
		bare: fromOriginal(func() (time.Duration, error) { return owner.replaceDurably(edited) }),
	})
}

func (b *bench) measureOneFile(owner *sidecar, texts samples, t *table) error {
	for _, sample := range []struct{ size, text string }{{"4 KB", texts.small}, {"900 KB", texts.large}} {
		times, err := b.patchRace(b.pace.everyRound(4*b.pace.rounds), owner, 1, sample.text, func(one files) (committing time.Duration, err error) {
			for path := range one {
				_, committing, err = owner.commit(request{"patch_file", patchArguments(path)})
			}
			return committing, err
		})
		if err != nil {
			return fmt.Errorf("one file of %s: %w", sample.size, err)
		}
		addCommitRow(t, "One file of "+sample.size, times)
		b.report.wantWithin("Commit one file of "+sample.size, times[stet], "write, fsync, rename, fsync", times[bare], 3)
	}
	return nil
}

func (b *bench) measureBatches(owner *sidecar, texts samples, t *table) error {
	took := map[int]time.Duration{}
	for _, n := range []int{10, 100, 1000} {
		times, err := b.patchRace(b.pace.everyRound(3), owner, n, texts.small, func(some files) (time.Duration, error) {
			proposing, committing, err := owner.commit(batchRequest(some))
			return proposing + committing, err
		})
		if err != nil {
			return fmt.Errorf("a batch of %d: %w", n, err)
		}
		addCommitRow(t, fmt.Sprintf("A batch of %s files", count(n)), times)
		took[n] = times[stet]
	}
	wantLinear(&b.report, "A batch of 1,000 files", took[1000], 100, took[100])
	return nil
}

func (b *bench) measureAppends(owner *sidecar, t *table) error {
	const small, huge = "4 KB", "1 GB"
	contenders := field{}
	for size, sizeBytes := range map[string]int{small: 4000, huge: 1_000_000_000} {
		name := fmt.Sprintf("logs/%d.log", sizeBytes)
		if err := owner.putLog(name, sizeBytes); err != nil {
			return err
		}
		defer os.Remove(owner.path(name))
		contenders[stet+size] = appendTrial(owner.path(name), func(line string) (time.Duration, error) {
			proposing, committing, err := owner.commit(request{"append_file", object{"path": name, "content": line}})
			return proposing + committing, err
		})
		contenders[bare+size] = appendTrial(owner.path(name), func(line string) (time.Duration, error) {
			start := time.Now()
			err := writeSynced(owner.path(name), os.O_WRONLY|os.O_APPEND, line)
			return time.Since(start), err
		})
	}
	if err := b.flush(owner.root); err != nil {
		return err
	}
	times, err := b.pace.everyRound(2 * b.pace.rounds).race(contenders)
	if err != nil {
		return fmt.Errorf("append: %w", err)
	}
	for _, size := range []string{small, huge} {
		addCommitRow(t, "A line appended to "+size, medians{stet: times[stet+size], bare: times[bare+size]})
	}
	b.report.wantWithin("Append to a log of 1 GB", times[stet+huge], "a log of 4 KB", times[stet+small], 1.25)
	return nil
}

// appendTrial checks that the file grew by exactly the line.
func appendTrial(path string, add func(line string) (time.Duration, error)) trial {
	const line = "appended\n"
	return func() (time.Duration, error) {
		file, err := os.Open(path)
		if err != nil {
			return 0, err
		}
		defer file.Close()
		if _, err := file.Seek(0, io.SeekEnd); err != nil {
			return 0, err
		}
		took, err := add(line)
		if err != nil {
			return 0, err
		}
		added, err := io.ReadAll(file)
		if err == nil && string(added) != line {
			err = fmt.Errorf("wrong answer: the log grew by %.100q", added)
		}
		return took, err
	}
}
