package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"stet/server/wire"
)

// request is a call to a tool.
type request struct {
	tool      string
	arguments object
}

// toolCase is one piece of work, as stet and the reference server are asked for it.
type toolCase struct {
	name string
	// theirs has no tool where the reference server has no such call.
	ours, theirs request
	// before is put on disk ahead of each call, and after must be there when it answers.
	before, after files
	// prepare runs ahead of each call, off the clock, and may add arguments.
	prepare func(route) (object, error)
	// says is what the answer must hold.
	says        []string
	needsEditor bool
	// targets is how many times as fast as the reference server a route should be.
	targets map[string]ratio
}

func (c toolCase) trial(via route, call request) trial {
	return func() (time.Duration, error) {
		if err := via.putSynced(c.before); err != nil {
			return 0, err
		}
		arguments := object{}
		if c.prepare != nil {
			added, err := c.prepare(via)
			if err != nil {
				return 0, err
			}
			maps.Copy(arguments, added)
		}
		maps.Copy(arguments, call.arguments)
		answer, took, err := via.ask(call.tool, arguments)
		if err != nil {
			return 0, err
		}
		return took, errors.Join(mustSay(answer, c.says...), via.verify(c.after))
	}
}

func mustSay(answer string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(answer, part) {
			return fmt.Errorf("wrong answer: %.300q lacks %.100q", answer, part)
		}
	}
	return nil
}

func (c toolCase) field(routes map[string]route) field {
	contenders := field{}
	for name, via := range routes {
		switch {
		case name == reference && c.theirs.tool != "":
			contenders[name] = c.trial(via, withAbsolutePaths(c.theirs, via.place))
		case name != reference && (name != mcpAlone || !c.needsEditor):
			contenders[name] = c.trial(via, c.ours)
		}
	}
	return contenders
}

// withAbsolutePaths spares the reference server the search of its allowed directories.
func withAbsolutePaths(call request, at place) request {
	call.arguments = maps.Clone(call.arguments)
	for _, name := range []string{"path", "source", "destination"} {
		if path, ok := call.arguments[name].(string); ok {
			call.arguments[name] = at.path(path)
		}
	}
	return call
}

func measureTools(b *bench) error {
	texts, err := b.readSamples()
	if err != nil {
		return err
	}
	routes, err := b.openRoutes(func() (place, error) { return b.newToolWorkspace(texts) })
	if err != nil {
		return err
	}
	cases := slices.Concat(readingCases(texts), changingCases(texts), commandCases())

	t := b.report.table("Tools", slices.Concat([]string{"Call"}, routeNames, []string{"reference / LSP"})...)
	t.note = "Changes are approved by the settings and committed. stet syncs and journals each one; the reference server does neither."
	var failures []error
	for _, c := range cases {
		times, err := b.raceCase(c, routes)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", c.name, err))
			continue
		}
		t.addTimes(c.name, times, routeNames, ratioOf(times[reference], times[overLSP]))
		for _, name := range slices.Sorted(maps.Keys(c.targets)) {
			b.report.wantFaster(c.name+", "+name, times[name], reference, times[reference], c.targets[name])
		}
	}
	return errors.Join(append(failures, b.measureProposals(texts, routes[reference]))...)
}

// raceCase takes more care over a case with a target. Node.js compiles hot code as
// it runs, so the servers first get warmUpCalls calls each.
func (b *bench) raceCase(c toolCase, routes map[string]route) (medians, error) {
	contenders := c.field(routes)
	if c.targets == nil {
		return b.pace.race(contenders)
	}
	const warmUpCalls = 1000
	servers := maps.Clone(contenders)
	delete(servers, overCLI)
	if _, err := (pace{}).everyRound(warmUpCalls).race(servers); err != nil {
		return nil, err
	}
	return b.pace.everyRound(2 * b.pace.rounds).race(contenders)
}

// measureProposals sets a patch that waits for review against the reference server's dry run.
func (b *bench) measureProposals(texts samples, peer route) error {
	at, err := b.newSampleWorkspace(texts)
	if err != nil {
		return err
	}
	owner, err := b.startSidecar(at, nil)
	if err != nil {
		return err
	}
	for _, sample := range []struct{ size, path, text string }{{"130 KB", mediumFile, texts.medium}, {"900 KB", largeFile, texts.large}} {
		c := toolCase{says: []string{"\n-" + markerLine + "+" + patchedLine}, after: files{sample.path: sample.text}}
		dryRun := editRequest(sample.path)
		dryRun.arguments["dryRun"] = true
		times, err := b.pace.everyRound(2 * b.pace.rounds).race(field{
			overLSP:   c.trial(route{at, owner.proposeAndReject}, request{"patch_file", patchArguments(sample.path)}),
			reference: c.trial(peer, withAbsolutePaths(dryRun, peer.place)),
		})
		if err != nil {
			return fmt.Errorf("propose a patch to %s: %w", sample.size, err)
		}
		b.report.wantFaster("Propose a patch to "+sample.size+", LSP", times[overLSP], "reference dry run", times[reference], 3)
	}
	return nil
}

// proposeAndReject returns a proposal's diff, and the time to get it.
func (s *sidecar) proposeAndReject(tool string, arguments object) (string, time.Duration, error) {
	proposal, took, err := s.propose(tool, arguments)
	if err == nil {
		_, err = s.call(wire.Reject, object{"id": proposal.ID}, nil)
	}
	return proposal.Diff, took, err
}
