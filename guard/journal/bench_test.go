package journal

import (
	"bytes"
	"fmt"
	"os"
	"testing"
	"time"
)

var benchContents = [2][]byte{bytes.Repeat([]byte("a line\n"), 600), bytes.Repeat([]byte("b line\n"), 600)}

func (f *fixture) bareCommit(content []byte) {
	file, err := os.Create(f.abs("bare.tmp"))
	f.must(err)
	_, err = file.Write(content)
	f.must(err)
	f.must(file.Sync())
	f.must(file.Close())
	f.must(os.Rename(f.abs("bare.tmp"), f.abs("bare")))
	f.must(syncStateDir(f.root))
}

// flip returns the two transactions that take count files to the other content and back.
func (f *fixture) flip(count int) (both [2][]Step) {
	for i := range count {
		name := fmt.Sprintf("d%d/f%d", i/50, i)
		f.populate(tree{name: string(benchContents[0])})
		for from := range both {
			both[from] = append(both[from], Step{Kind: Write, Path: f.at(name), Existed: true, Old: benchContents[from], New: benchContents[1-from]})
		}
	}
	return both
}

// The two alternate, so that both meet the same disk. The commit includes its lock.
func BenchmarkCommitAgainstBareWrite(b *testing.B) {
	f := newFixture(b, nil)
	steps := f.flip(1)
	var bare, journalled time.Duration
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		f.bareCommit(benchContents[i%2])
		middle := time.Now()
		f.mustCommit(steps[i%2]...)
		bare, journalled = bare+middle.Sub(start), journalled+time.Since(middle)
	}
	b.ReportMetric(float64(journalled.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(bare.Nanoseconds())/float64(b.N), "bare-ns/op")
	b.ReportMetric(float64(journalled)/float64(bare), "times-bare")
}

func BenchmarkBatch(b *testing.B) {
	for _, count := range []int{10, 100, 1000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			f := newFixture(b, nil)
			steps := f.flip(count)
			for i := 0; b.Loop(); i++ {
				f.mustCommit(steps[i%2]...)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/file")
		})
	}
}

func BenchmarkAppend(b *testing.B) {
	for _, mebibytes := range []int{0, 1024} {
		b.Run(fmt.Sprintf("%dMiB", mebibytes), func(b *testing.B) {
			f := newFixture(b, nil)
			log, err := os.Create(f.abs("log"))
			f.must(err)
			for block := bytes.Repeat([]byte("15 bytes a line\n"), 1<<16); f.stamp("log").Size < int64(mebibytes)<<20; {
				_, err := log.Write(block)
				f.must(err)
			}
			f.must(log.Sync())
			f.must(log.Close())
			step := f.append("log", "one more line\n")
			for b.Loop() {
				f.mustCommit(step)
			}
		})
	}
}

func BenchmarkWithLongHistory(b *testing.B) {
	f := newFixture(b, nil)
	steps := f.flip(1)
	for i := range 10_000 {
		f.mustCommit(steps[i%2]...)
	}
	b.Run("commit", func(b *testing.B) {
		for b.Loop() {
			f.mustCommit(steps[0]...)
			steps[0], steps[1] = steps[1], steps[0]
		}
	})
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			_, err := New(f.base+"/state", f.base+"/run").Recover()
			f.must(err)
		}
	})
	b.Run("latest 50", func(b *testing.B) {
		for b.Loop() {
			_, err := f.History([]string{f.root}, 50)
			f.must(err)
		}
	})
}
