package main

import (
	"fmt"
	"time"
)

func (r *searchRun) addTables(tree string) {
	text := r.report.table(fmt.Sprintf("Search in %s (%s files)", tree, count(r.files)),
		"`search_text`", stet, fff, ripgrep, "fff / stet", "ripgrep / stet", "Queries")
	addText := func(label string, classes ...string) {
		if races := r.racesOf(classes...); len(races) > 0 {
			mean := geometricMeans(races)
			text.addTimes(label, mean, []string{stet, fff, ripgrep}, ratioOf(mean[fff], mean[stet]), ratioOf(mean[ripgrep], mean[stet]), len(races))
		}
	}
	for _, class := range mainClasses {
		addText(class, class)
	}
	addText("**those five together**", mainClasses...)
	addText(chinese, chinese)
	addText(noLiteral, noLiteral)

	scans := r.meanOfScans()
	modes := r.report.table("", "Rare and absent literals", stet, ripgrep, "ripgrep / stet")
	for _, mode := range []string{unwatched, unindexed, oneShot} {
		modes.add(mode, scans[mode], scans[ripgrep], ratioOf(scans[ripgrep], scans[mode]))
	}

	finders := []string{stet, fffGlob, fffFuzzy, fd}
	r.report.table("", append([]string{"`search_files`"}, finders...)...).
		addTimes(fmt.Sprintf("%d queries", len(r.races[names])), r.mean(names), finders)

	residents := []string{stet, fff}
	index := r.report.table("", "Index", stet, fff)
	index.addTimes("Ready after", r.indexing, residents)
	index.add("Peak memory", r.peak[stet], r.peak[fff])
	if r.resumed != nil {
		index.add(fmt.Sprintf("CPU in %.0f idle seconds", r.idle.Seconds()), showCPU(r.idleCPU[stet]), showCPU(r.idleCPU[fff]))
		index.addTimes("The first search after that (one sample)", r.resumed, residents)
	}
	index.note = r.describeShortfalls()
}

func showCPU(used time.Duration) string { return fmt.Sprintf("%d ms", used.Milliseconds()) }

func (r *searchRun) addTargets() {
	const work = "Kernel: "
	overall := r.mean(mainClasses...)
	r.report.wantFaster(work+"`search_text`, five classes together", overall[stet], fff, overall[fff], 10)
	for _, class := range mainClasses {
		mean := r.mean(class)
		r.report.wantFaster(work+"`search_text`, "+class, mean[stet], fff, mean[fff], 2)
	}
	selective := r.mean(rare, absent, caseInsensitive, regexpClass)
	r.report.wantFaster(work+"`search_text`, selective (all but common)", selective[stet], ripgrep, selective[ripgrep], 200)

	scans, literalFree := r.meanOfScans(), r.mean(noLiteral)
	r.report.wantWithin(work+"a literal before the index is ready", scans[unindexed], ripgrep, scans[ripgrep], 1.25)
	r.report.wantWithin(work+"a "+noLiteral, literalFree[stet], ripgrep, literalFree[ripgrep], 3)
	r.report.wantFaster(work+"a literal with "+unwatched, scans[unwatched], ripgrep, scans[ripgrep], 2)

	byName, fasterMode := r.mean(names), fffGlob
	if byName[fffFuzzy] < byName[fffGlob] {
		fasterMode = fffFuzzy
	}
	r.report.wantFaster(work+"`search_files`", byName[stet], fasterMode, byName[fasterMode], 5)
	r.report.wantFaster(work+"index ready", r.indexing[stet], fff, r.indexing[fff], 2)
	r.report.wantMemoryUnder(work+"peak memory", r.peak[stet], fff, r.peak[fff], 250)

	percent := 100 * r.idleCPU[stet].Seconds() / r.idle.Seconds()
	r.report.target(fmt.Sprintf("%sCPU in %.0f idle seconds", work, r.idle.Seconds()), showCPU(r.idleCPU[stet]),
		fff+" "+showCPU(r.idleCPU[fff]), fmt.Sprintf("%.2f%% of a core", percent), "under 0.1%", percent < 0.1)
}
