package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"time"
)

// The contenders of a search, beside stet.
const (
	fff       = "fff"
	fffGlob   = "fff glob"
	fffFuzzy  = "fff fuzzy"
	ripgrep   = "ripgrep"
	fd        = "fd"
	unwatched = "`watch = false`"
	unindexed = "first search, before the index"
	oneShot   = "`stet call`"
)

// mainClasses make up the overall figure.
var mainClasses = []string{rare, absent, common, caseInsensitive, regexpClass}

// longPause is past the age at which stet checks the tree for writes that no watcher reports.
const longPause = 31 * time.Second

// searchRun measures search on one tree.
type searchRun struct {
	*bench
	at                 place
	watching, stamping *sidecar
	finder             fffProcess
	queries            map[string][]*query
	shortfalls         shortfalls

	files             int
	indexing, resumed medians
	idle              time.Duration
	idleCPU           medians
	peak              map[string]megabytes
	races             map[string][]medians
}

func measureSearchOnGo(b *bench) error {
	root, err := b.goTree()
	if err != nil {
		return err
	}
	run, err := b.measureSearch(root, 0)
	if err == nil {
		run.addTables("Go's standard library")
	}
	return err
}

func measureSearchOnKernel(b *bench) error {
	run, err := b.measureSearch(b.kernel, longPause)
	if err == nil {
		run.addTables("the Linux kernel")
		run.addTargets()
	}
	return err
}

// measureSearch leaves both indexes idle for at least the pause, while it draws the queries.
func (b *bench) measureSearch(root string, pause time.Duration) (*searchRun, error) {
	at, err := b.newPlace(root)
	if err != nil {
		return nil, err
	}
	r := &searchRun{bench: b, at: at, shortfalls: shortfalls{}, queries: map[string][]*query{}, races: map[string][]medians{}}
	source, err := b.newCorpus(at)
	if err != nil {
		return nil, err
	}
	r.files = len(source.paths)
	// A search for nothing brings the whole tree into the page cache.
	if _, _, err := b.ripgrepIn(at)(&query{text: "no file holds this text"}); err != nil {
		return nil, err
	}
	if err := r.buildIndexes(); err != nil {
		return nil, err
	}
	if err := r.whileIdle(pause, func() error { return r.drawQueries(source) }); err != nil {
		return nil, err
	}
	if pause > 0 {
		if r.resumed, err = (pace{rounds: 1}).race(r.residents(r.queries[rare][0])); err != nil {
			return nil, err
		}
	}
	if r.stamping, err = b.newSidecar(root, object{"watch": false}); err != nil {
		return nil, err
	}
	if _, err := r.stamping.buildIndex(); err != nil {
		return nil, err
	}
	if err := r.raceQueries(); err != nil {
		return nil, err
	}
	ours, ourErr := r.watching.memory(memoryPeak)
	theirs, theirErr := r.finder.memory(memoryPeak)
	r.peak = map[string]megabytes{stet: ours, fff: theirs}
	return r, errors.Join(ourErr, theirErr)
}

// buildIndexes times each index from nothing, and keeps the last of each.
func (r *searchRun) buildIndexes() (err error) {
	r.indexing, err = pace{rounds: 3, patience: 10 * r.pace.patience}.race(field{
		stet: func() (took time.Duration, err error) {
			if r.watching != nil {
				r.watching.stop()
			}
			if r.watching, err = r.newSidecar(r.at.root, nil); err != nil {
				return 0, err
			}
			return r.watching.buildIndex()
		},
		fff: func() (took time.Duration, err error) {
			if r.finder.process != nil {
				r.finder.stop()
			}
			r.finder, took, err = r.startFFF(r.at)
			return took, err
		},
	})
	return err
}

func (r *searchRun) whileIdle(pause time.Duration, work func() error) error {
	cpuTimes := func() (medians, error) {
		ours, ourErr := r.watching.cpuTime()
		theirs, theirErr := r.finder.cpuTime()
		return medians{stet: ours, fff: theirs}, errors.Join(ourErr, theirErr)
	}
	r.waitUntil(time.Now().Add(time.Second)) // Tidying up after the build is not idling.
	start := time.Now()
	before, err := cpuTimes()
	if err := errors.Join(err, work()); err != nil {
		return err
	}
	r.waitUntil(start.Add(pause))
	after, err := cpuTimes()
	r.idle, r.idleCPU = time.Since(start), medians{stet: after[stet] - before[stet], fff: after[fff] - before[fff]}
	return err
}

func (r *searchRun) drawQueries(source *corpus) (err error) {
	perClass := 4
	if r.full {
		perClass = 8
	}
	counts := map[string]int{noLiteral: 1 + perClass/4, names: 2 * perClass}
	for _, class := range mainClasses {
		counts[class] = perClass
	}
	if len(source.chineseWords) > 0 {
		counts[chinese] = perClass / 2
	}
	for _, class := range slices.Sorted(maps.Keys(counts)) {
		if r.queries[class], err = source.draw(class, counts[class]); err != nil {
			return err
		}
	}
	return nil
}

func (r *searchRun) residents(q *query) field {
	return field{stet: q.stetTrial(r.watching.callTool), fff: r.shortfalls.trial(fff, r.finder.grep, q)}
}

func (r *searchRun) contenders(class string, i int, q *query) field {
	if class == names {
		return field{
			stet:     q.stetTrial(r.watching.callTool),
			fffGlob:  r.shortfalls.trial(fffGlob, r.finder.files(false), q),
			fffFuzzy: r.shortfalls.trial(fffFuzzy, r.finder.files(true), q),
			fd:       r.shortfalls.trial(fd, r.fdIn(r.at), q),
		}
	}
	contenders := r.residents(q)
	contenders[ripgrep] = r.shortfalls.trial(ripgrep, r.ripgrepIn(r.at), q)
	// A scan costs about the same whatever the literal, so every other query is enough.
	if (class == rare || class == absent) && i%2 == 0 {
		contenders[unwatched] = q.stetTrial(r.stamping.callTool)
		contenders[unindexed] = q.stetTrial(r.callOnNewSidecar)
		contenders[oneShot] = q.stetTrial(r.cli(r.at))
	}
	return contenders
}

// callOnNewSidecar makes the call that starts the index, and so competes with its build.
func (r *searchRun) callOnNewSidecar(tool string, arguments object, result any) (time.Duration, error) {
	s, err := r.newSidecar(r.at.root, nil)
	if err != nil {
		return 0, err
	}
	defer s.stop()
	return s.callTool(tool, arguments, result)
}

func (r *searchRun) raceQueries() error {
	for _, class := range slices.Sorted(maps.Keys(r.queries)) {
		for i, q := range r.queries[class] {
			times, err := r.pace.warmRace(r.contenders(class, i, q), stet, fff, fffGlob, fffFuzzy)
			if err != nil {
				return err
			}
			r.races[class] = append(r.races[class], times)
			if r.verbose {
				log.Printf("%s %q, %d hits: %v", class, q.text, len(q.want), times)
			}
		}
	}
	return nil
}

func (r *searchRun) racesOf(classes ...string) (races []medians) {
	for _, class := range classes {
		races = append(races, r.races[class]...)
	}
	return races
}

func (r *searchRun) mean(classes ...string) medians { return geometricMeans(r.racesOf(classes...)) }

// meanOfScans sums up the races that had stet's slower modes in them.
func (r *searchRun) meanOfScans() medians {
	return geometricMeans(slices.DeleteFunc(r.racesOf(rare, absent), func(race medians) bool { return race[unwatched] == 0 }))
}

func (r *searchRun) describeShortfalls() string {
	var parts []string
	for _, peer := range slices.Sorted(maps.Keys(r.shortfalls)) {
		parts = append(parts, fmt.Sprintf("%s on %d", peer, len(r.shortfalls[peer])))
	}
	if parts == nil {
		return "Every program gave a full first page for every query."
	}
	return "stet gave exactly the right first page for every query. Peers missed matches on some: " + strings.Join(parts, ", ") + "."
}
