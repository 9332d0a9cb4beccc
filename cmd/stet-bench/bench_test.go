package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRaceTakesMediansAndStopsAtAWrongAnswer(t *testing.T) {
	times := []time.Duration{9, 1, 500, 3, 4}
	calls := 0
	got, err := pace{}.everyRound(len(times)).race(field{
		stet: func() (time.Duration, error) { calls++; return times[calls-1], nil },
		bare: func() (time.Duration, error) { return 7, nil },
	})
	if err != nil || got[stet] != 4 || got[bare] != 7 {
		t.Errorf("got %v, %v", got, err)
	}
	wrong := errors.New("wrong")
	if got, err := (pace{rounds: 1}).race(field{stet: func() (time.Duration, error) { return 1, wrong }}); got != nil || !errors.Is(err, wrong) {
		t.Errorf("a wrong answer gave %v, %v", got, err)
	}
}

func TestGeometricMeansCompareOnlyLikeWithLike(t *testing.T) {
	got := geometricMeans([]medians{{stet: 100, fff: 5}, {stet: 10_000}})
	if len(got) != 1 || got[stet] != 1000 {
		t.Errorf("got %v", got)
	}
}

func TestStetMustGiveExactlyTheFirstPage(t *testing.T) {
	const a, b = `{"path":"a","line":1}`, `{"path":"b","line":2}`
	lines := query{want: []hit{{"a", 1}, {"b", 2}}}
	byName := query{ofNames: true, want: []hit{{Path: "a"}}}
	for _, c := range []struct {
		query  query
		answer string
		right  bool
	}{
		{lines, `{"matches":[` + a + `,` + b + `]}`, true},
		{lines, `{"matches":[` + b + `,` + a + `]}`, false},
		{lines, `{"matches":[` + a + `]}`, false},
		{lines, `{"matches":[` + a + `,` + b + `,` + b + `]}`, false},
		{lines, `{"matches":[` + a + `,` + b + `],"truncated":true}`, false},
		{lines, `{}`, false},
		{byName, `{"results":[{"path":"a"}],"total":1}`, true},
		{byName, `{"results":[{"path":"a"}],"total":2}`, false},
	} {
		_, err := c.query.stetTrial(func(_ string, _ object, result any) (time.Duration, error) {
			return 1, json.Unmarshal([]byte(c.answer), result)
		})()
		if (err == nil) != c.right {
			t.Errorf("%s: %v", c.answer, err)
		}
	}
}

func TestAPeerMayMissHitsButNotInventThem(t *testing.T) {
	q := &query{want: []hit{{"a", 1}, {"b", 2}}, exists: map[hit]bool{{"a", 1}: true, {"b", 2}: true}}
	missed := shortfalls{}
	try := func(hits ...hit) error {
		_, err := missed.trial(fff, func(*query) ([]hit, time.Duration, error) { return hits, 1, nil }, q)()
		return err
	}
	if err := try(hit{"b", 2}, hit{"a", 1}); err != nil || len(missed) != 0 {
		t.Errorf("a full page in another order: %v, %v", err, missed)
	}
	if err := try(hit{"a", 1}); err != nil || !missed[fff][q] {
		t.Errorf("a short page: %v, %v", err, missed)
	}
	if try(hit{"a", 1}, hit{"c", 3}) == nil {
		t.Error("an invented hit passed")
	}
}

func TestAChangeMustReachTheDisk(t *testing.T) {
	at := place{root: t.TempDir()}
	move := toolCase{before: files{"a": "text", "b": ""}, after: files{"a": "", "b": "text"}, says: []string{"done"}}
	for _, c := range []struct {
		does  files
		says  string
		right bool
	}{{move.after, "done", true}, {nil, "done", false}, {files{"b": "text"}, "done", false}, {move.after, "no", false}} {
		ask := func(string, object) (string, time.Duration, error) { return c.says, 1, at.put(c.does) }
		if _, err := move.trial(route{at, ask}, request{})(); (err == nil) != c.right {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestACallPassesNotificationsAndAnswersRequests(t *testing.T) {
	for _, headers := range []bool{false, true} {
		near, far := net.Pipe()
		client, server := newConn(near, near, headers), newConn(far, far, headers)
		long := strings.Repeat("x", 3<<20)
		client.answers = object{"question": long}
		served := make(chan error, 1)
		go func() {
			defer far.Close()
			var answer string
			err := errors.Join(server.readFrame(), server.notify("news"))
			_, callErr := server.call("question", nil, &answer)
			served <- errors.Join(err, callErr, server.send(object{"id": 1, "result": answer}))
		}()
		var result string
		_, err := client.call("echo", nil, &result)
		if err := errors.Join(err, <-served); err != nil || result != long {
			t.Errorf("headers %v: %d bytes, %v", headers, len(result), err)
		}
	}
}

func TestVerdicts(t *testing.T) {
	var r report
	r.wantFaster("a", time.Millisecond, "peer", 4*time.Millisecond, 4)
	r.wantFaster("b", time.Millisecond, "peer", 3990*time.Microsecond, 4)
	r.wantWithin("c", 1500*time.Millisecond, "peer", time.Second, 1.25)
	r.wantWithin("d", 0, "peer", time.Second, 3)
	wantLinear(&r, "e", megabytes(1600), 80_000, 100)
	err := mustSay(r.markdown(),
		"| a | 1.00 ms | peer 4.00 ms | 4.00x as fast | at least 4x | met |",
		"| 3.99x as fast | at least 4x | **missed** |",
		"| c | 1.50 s | peer 1.00 s | 1.50x as long | at most 1.25x | **missed** |",
		"| e | 1600 MB | 80,000 files 100 MB | 16.0x as much | at most 15x | **missed** |",
		"1 of 5 targets are met.")
	if err != nil {
		t.Error(err)
	}
}

func TestRewritingKeepsTheRestOfThePage(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.md")
	holding := func(results string) string {
		return fmt.Sprintf("above\n%s\n%s\n%sbelow\n", resultsStart, results, resultsEnd)
	}
	for _, c := range []struct{ before, after string }{{holding("old\n"), holding("new\n")}, {"no markers\n", "no markers\n"}} {
		if err := os.WriteFile(page, []byte(c.before), 0o644); err != nil {
			t.Fatal(err)
		}
		err := rewriteResults(page, "new\n")
		got, _ := os.ReadFile(page)
		if string(got) != c.after || (err == nil) != (c.before != c.after) {
			t.Errorf("got %q, %v", got, err)
		}
	}
	if _, _, err := aroundResults("../../docs/performance.md"); err != nil {
		t.Error(err)
	}
}
