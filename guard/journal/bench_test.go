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

// compare alternates two jobs, so that both meet the same disk, and reports their ratio.
func compare(b *testing.B, baselineName string, baseline, measured func(i int)) {
	var baselineTime, measuredTime time.Duration
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		baseline(i)
		middle := time.Now()
		measured(i)
		baselineTime, measuredTime = baselineTime+middle.Sub(start), measuredTime+time.Since(middle)
	}
	b.ReportMetric(float64(measuredTime.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(baselineTime.Nanoseconds())/float64(b.N), baselineName+"-ns/op")
	b.ReportMetric(float64(measuredTime)/float64(baselineTime), "times-"+baselineName)
}

// The commit includes its lock.
func BenchmarkCommitAgainstBareWrite(b *testing.B) {
	f := newFixture(b, nil)
	steps := f.flip(1)
	compare(b, "bare", func(i int) { f.bareCommit(benchContents[i%2]) }, func(i int) { f.mustCommit(steps[i%2]...) })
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

func BenchmarkAppendToAGibibyte(b *testing.B) {
	f := newFixture(b, nil)
	log, err := os.Create(f.abs("large"))
	f.must(err)
	mebibyte := bytes.Repeat([]byte("15 bytes a line\n"), 1<<16)
	for range 1024 {
		_, err := log.Write(mebibyte)
		f.must(err)
	}
	f.must(log.Sync())
	f.must(log.Close())
	small, large := f.append("small", "one more line\n"), f.append("large", "one more line\n")
	compare(b, "small", func(int) { f.mustCommit(small) }, func(int) { f.mustCommit(large) })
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
