package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const filesPerDir = 50

// The columns of the scaling table.
const (
	indexReady = "Index ready"
	textSearch = "`search_text`"
	nameSearch = "`search_files`"
	plainScan  = "A scan (`stet call`)"
)

func measureScaling(b *bench) error {
	texts, err := b.readSamples()
	if err != nil {
		return err
	}
	root, err := newScratch(b.scalingDir)
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	at, err := b.newPlace(root)
	if err != nil {
		return err
	}
	sizes := []int{8_000, 80_000}
	if b.full {
		sizes = append(sizes, 800_000)
	}
	columns := []string{indexReady, textSearch, nameSearch, plainScan}
	t := b.report.table("Scaling", append(append([]string{"Files"}, columns...), "Peak memory")...)
	t.note = "Each file is 1 KB of Go source with one word of its own. Both searches find one file."

	var previous, latest medians
	var previousPeak, latestPeak megabytes
	written := 0
	for _, size := range sizes {
		if err := b.growTree(at, texts.large, written, size); err != nil {
			return err
		}
		written, previous, previousPeak = size, latest, latestPeak
		if latest, latestPeak, err = b.measureTreeOf(at, size); err != nil {
			return fmt.Errorf("%d files: %w", size, err)
		}
		t.addTimes(count(size).String(), latest, columns, latestPeak)
	}
	work, tenth := fmt.Sprintf("%s files: ", count(written)), count(written/10)
	for _, column := range columns {
		wantLinear(&b.report, work+strings.ToLower(column), latest[column], tenth, previous[column])
	}
	wantLinear(&b.report, work+"peak memory", latestPeak, tenth, previousPeak)
	return nil
}

// ownWord looks random, so that neighbouring files' words have no more in common than others'.
func ownWord(file int) string {
	return fmt.Sprintf("w%016x", rand.NewPCG(uint64(file), 0).Uint64())
}

func generatedPath(file int) string {
	dir := file / filesPerDir
	return fmt.Sprintf("area%03d/package%02d/%s.go", dir/40, dir%40, ownWord(file))
}

// growTree writes the files numbered from first up to end.
func (b *bench) growTree(at place, source string, first, end int) error {
	const fileBytes = 1000
	writers, ctx := errgroup.WithContext(b.ctx)
	writers.SetLimit(runtime.NumCPU())
	for start := first; start < end && ctx.Err() == nil; start += filesPerDir {
		writers.Go(func() error {
			err := os.MkdirAll(filepath.Dir(at.path(generatedPath(start))), 0o755)
			for file := start; file < start+filesPerDir && err == nil; file++ {
				offset := file * 7919 % (len(source) - fileBytes)
				content := "// " + ownWord(file) + "\n" + strings.ToValidUTF8(source[offset:offset+fileBytes], "")
				err = os.WriteFile(at.path(generatedPath(file)), []byte(content), 0o644)
			}
			return err
		})
	}
	return errors.Join(writers.Wait(), b.flush(at.root))
}

func (b *bench) measureTreeOf(at place, size int) (medians, megabytes, error) {
	defer b.stopAll()
	var s *sidecar
	building, err := pace{rounds: 3, patience: 2 * time.Second}.race(field{indexReady: func() (_ time.Duration, err error) {
		b.stopAll()
		if s, err = b.newSidecar(at.root, nil); err != nil {
			return 0, err
		}
		return s.buildIndex()
	}})
	if err != nil {
		return nil, 0, err
	}
	file := rand.New(rand.NewPCG(b.seed, 0)).IntN(size)
	byText := query{text: ownWord(file), want: []hit{{generatedPath(file), 1}}}
	byName := query{text: ownWord(file), ofNames: true, want: []hit{{Path: generatedPath(file)}}}
	// The scan runs apart: a long one would make each search the first after a pause.
	times, err := b.pace.warmRace(field{textSearch: byText.stetTrial(s.callTool), nameSearch: byName.stetTrial(s.callTool)}, textSearch, nameSearch)
	if err != nil {
		return nil, 0, err
	}
	scanning, err := b.pace.race(field{plainScan: byText.stetTrial(b.cli(at))})
	if err != nil {
		return nil, 0, err
	}
	times[indexReady], times[plainScan] = building[indexReady], scanning[plainScan]
	peak, err := s.memory(memoryPeak)
	return times, peak, err
}
