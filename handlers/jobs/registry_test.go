//go:build unix

package jobs

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"stet/guard"
	"stet/guard/fault"
	"stet/guard/settings"
	"stet/guard/shell"
)

func TestMain(m *testing.M) {
	shell.RunHelperIfAsked()
	os.Exit(m.Run())
}

// events is an observer that blocks until the test receives.
type events chan string

func (e events) JobChanged(job Job)               { e <- fmt.Sprint("running: ", job.Running) }
func (e events) JobOutput(_, stream, text string) { e <- stream + ": " + text }

type fixture struct {
	*Registry
	t     *testing.T
	scope *guard.Scope
}

func newFixture(t *testing.T, observer Observer) fixture {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_STATE_HOME", "")
	f := fixture{NewRegistry(observer), t, guard.NewScope([]string{guard.RealPath(t.TempDir())}, settings.Defaults())}
	t.Cleanup(f.Close)
	return f
}

func (f fixture) tryStart(text string, spec Spec) (*Run, error) {
	dir, err := f.scope.Resolve(".")
	if err == nil {
		spec.Command, err = shell.Prepare(shell.Request{Text: text, Dir: dir, Scope: f.scope, Settings: settings.Defaults(), Unsandboxed: true})
	}
	if err != nil {
		return nil, err
	}
	return f.Start(f.t.Context(), spec)
}

func (f fixture) start(text string, spec Spec) *Run {
	f.t.Helper()
	run, err := f.tryStart(text, spec)
	if err != nil {
		f.t.Fatal(err)
	}
	return run
}

func (f fixture) finish(text string, spec Spec) Report {
	f.t.Helper()
	run := f.start(text, spec)
	<-run.Done()
	return run.Look()
}

func TestTheObserverHearsStartOutputAndEndInOrder(t *testing.T) {
	heard := make(events, 8)
	f := newFixture(t, heard)
	run := f.start("echo a; until [ -e go ]; do sleep 0.01; done; echo b >&2; exit 3", Spec{})
	got := []string{<-heard, <-heard}
	if first, listed := run.Look(), f.List(); first.Stdout != "a\n" || first.Outcome != nil || len(listed) != 1 || listed[0].ExitCode != nil {
		t.Errorf("while it runs: %+v, %+v", first, listed)
	}
	if err := os.WriteFile(filepath.Join(f.scope.Root(), "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got = append(got, <-heard, <-heard); !slices.Equal(got, []string{"running: true", "stdout: a\n", "stderr: b\n", "running: false"}) {
		t.Errorf("heard %q", got)
	}
	if last := run.Look(); last.Stdout != "" || last.Stderr != "b\n" || last.Outcome.ExitCode != 3 || len(f.List()) != 0 {
		t.Errorf("after it ended: %+v, %+v", last, f.List())
	}
}

func TestAnObserverThatDoesNotListenHoldsNothingUp(t *testing.T) {
	heard := make(events, 1)
	run := newFixture(t, heard).start("yes | head -c 20000000; echo end", Spec{})
	<-run.exited
	var live string
	for event := <-heard; event != "running: false"; event = <-heard {
		live += event
	}
	if len(live) > 4*tailBytes || !strings.Contains(live, gapNotice) || !strings.HasSuffix(live, "y\nend\n") {
		t.Errorf("heard %d bytes, ending in %q", len(live), live[len(live)-10:])
	}
}

func TestATimeoutKeepsTheOutput(t *testing.T) {
	f := newFixture(t, nil)
	report := f.finish("echo begun; sleep 600 & wait", Spec{Timeout: time.Second})
	if !report.Outcome.TimedOut || report.Outcome.Stopped || report.Outcome.ExitCode == 0 || report.Stdout != "begun\n" {
		t.Errorf("got %+v, %+v", report, report.Outcome)
	}
	if report := f.finish("sleep 600", Spec{Timeout: time.Nanosecond}); !report.Outcome.TimedOut {
		t.Errorf("got %+v", report.Outcome)
	}
}

func TestBackgroundJobsAreLimitedAndEndWithTheRegistry(t *testing.T) {
	f := newFixture(t, nil)
	var runs []*Run
	for range maxBackground {
		runs = append(runs, f.start("sleep 600", Spec{Background: true, Holder: "one"}))
	}
	if _, err := f.tryStart("true", Spec{Background: true}); !fault.Is(err, fault.Busy) {
		t.Errorf("one job too many: %v", err)
	}
	if _, err := f.Find(runs[0].id, "another"); !fault.Is(err, fault.NotFound) {
		t.Errorf("another's job: %v", err)
	}
	if err := f.Stop(runs[0].id); err != nil {
		t.Fatal(err)
	}
	for range maxFinished + 1 {
		f.finish("true", Spec{Background: true})
	}
	f.Close()
	if len(f.finished) != maxFinished || slices.ContainsFunc(runs, func(run *Run) bool { return !run.Look().Outcome.Stopped }) {
		t.Errorf("%d jobs are kept, and these still run: %v", len(f.finished), f.List())
	}
	if _, err := f.tryStart("true", Spec{}); !fault.Is(err, fault.Busy) {
		t.Errorf("after Close: %v", err)
	}
}

func TestSnapshotsNameWhatChanged(t *testing.T) {
	f := newFixture(t, nil)
	f.finish("mkdir d; for name in same edited gone d/moved; do echo 1 >$name; done; echo '*.o' >.gitignore", Spec{})
	before := f.TakeSnapshot(f.scope)
	if changed := before.ChangedSince(); changed == nil || len(changed) != 0 {
		t.Errorf("with no change: %#v", changed)
	}
	f.finish("cp -p edited ignored.o; echo 2 >edited; touch -r ignored.o edited; rm gone; mv d e; touch new", Spec{})
	if changed := before.ChangedSince(); !slices.Equal(changed, []string{"d/moved", "e/moved", "edited", "gone", "new"}) {
		t.Errorf("got %q", changed)
	}
	for command, want := range map[string]string{"touch e/deep": "e/deep", "echo 3 >same": "same", ": >.gitignore": ".gitignore ignored.o"} {
		for !f.list(f.scope).holds() {
			time.Sleep(time.Millisecond)
		}
		reused := f.TakeSnapshot(f.scope)
		f.finish(command, Spec{})
		if got := strings.Join(reused.ChangedSince(), " "); got != want {
			t.Errorf("%s, after a listing that was reused: got %q", command, got)
		}
	}
	f.finish(fmt.Sprintf("touch $(seq %d)", maxListedEntries), Spec{})
	if before.ChangedSince() != nil || f.TakeSnapshot(f.scope) != nil {
		t.Error("a large workspace should give no answer")
	}
}
