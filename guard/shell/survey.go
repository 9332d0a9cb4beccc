package shell

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"stet/guard"
)

// Each path costs a mount, and bubblewrap takes 9,000 arguments at most.
const (
	maxHiddenPaths  = 500
	maxGuardedPaths = 200
)

const (
	quickSurveyDirs    = 250
	thoroughSurveyDirs = 100_000
	// settleTime outlasts the coarsest clock that file systems stamp a change with.
	settleTime = 2 * time.Second
)

// findings are the workspace's special paths, shallowest first.
type findings struct {
	sensitive, secrets, runsCode []string
	complete                     bool
}

// listing is what matters in one directory. It holds while the directory's change time does.
type listing struct {
	changed time.Time
	subdirs []string
	special map[string]guard.Class
	// unreadable says that it may hold secrets that the survey cannot see.
	unreadable bool
}

// surveyed keeps the latest scope's listings, so that a repeat costs one lstat a directory.
var surveyed struct {
	sync.Mutex
	scope    *guard.Scope
	listings map[string]listing
}

// buildDirs hold what tools fetch and make. The repositories cloned there must be removable.
var buildDirs = strings.Fields(".build .terraform .tox .venv _build _deps build target venv")

// surveyRoots are the directories beyond the caller's own in which a command could find something to hide.
func surveyRoots(c *Command) []string {
	roots := slices.Clone(c.Scope.OwnerDirs())
	if c.ByRule {
		for _, folder := range c.Scope.Folders() {
			if top := workTreeOf(folder); top != "" {
				roots = append(roots, top)
			}
		}
	}
	return slices.DeleteFunc(roots, func(dir string) bool { return guard.RealPath(dir) != dir })
}

// survey looks first where c can write, and then around that.
func survey(c *Command) findings {
	scope := c.Scope
	surveyed.Lock()
	defer surveyed.Unlock()
	if !reflect.DeepEqual(surveyed.scope, scope) || len(surveyed.listings) > 2*thoroughSurveyDirs {
		surveyed.scope, surveyed.listings = scope, map[string]listing{}
	}
	limit := quickSurveyDirs
	if c.ByRule || len(c.Settings.DenyPaths) > 0 {
		limit = thoroughSurveyDirs
	}
	var found findings
	queue, around, seen := workspaceDirs(scope), surveyRoots(c), map[string]bool{}
	if top := workTreeOf(c.Dir.Abs()); withinAny(queue, top) {
		queue = append(queue, top)
	}
	for len(queue)+len(around) > 0 && len(seen) < limit {
		if len(queue) == 0 {
			queue, around = around, nil
		}
		dir := queue[0]
		if queue = queue[1:]; seen[dir] {
			continue
		}
		seen[dir] = true
		listed := list(scope, dir)
		queue = append(queue, listed.subdirs...)
		if listed.unreadable {
			found.secrets = append(found.secrets, dir)
		}
		for path, class := range listed.special {
			switch {
			case class&guard.Sensitive != 0:
				found.sensitive = append(found.sensitive, path)
			case class&guard.Secret != 0 && !isDir(path):
				found.secrets = append(found.secrets, path)
			case class&guard.RunsCode != 0 && !isFetched(scope, path):
				found.runsCode = append(found.runsCode, path)
			}
		}
	}
	found.complete = len(queue)+len(around) == 0
	return found
}

// isFetched reports whether path is in a repository that lies below one of the workspace's buildDirs.
func isFetched(scope *guard.Scope, path string) bool {
	top := workTreeOf(filepath.Dir(path))
	if !withinAny(scope.Folders(), filepath.Dir(top)) {
		return false
	}
	parents := strings.Split(scope.Name(filepath.Dir(top)), "/")
	return slices.ContainsFunc(parents, func(name string) bool { return slices.Contains(buildDirs, name) })
}

func list(scope *guard.Scope, dir string) listing {
	changed, err := changeTime(dir)
	if err != nil {
		return listing{unreadable: !os.IsNotExist(err)}
	}
	if known, ok := surveyed.listings[dir]; ok && known.changed.Equal(changed) {
		return known
	}
	settled := time.Since(changed) > settleTime
	entries, err := os.ReadDir(dir)
	fresh := listing{changed: changed, unreadable: err != nil}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		class := scope.ClassifyEntry(path)
		if class != 0 {
			if fresh.special == nil {
				fresh.special = map[string]guard.Class{}
			}
			fresh.special[path] = class
		}
		if entry.IsDir() && class&guard.Sensitive == 0 && !slices.Contains([]string{".git", "node_modules"}, entry.Name()) {
			fresh.subdirs = append(fresh.subdirs, path)
		}
	}
	if settled && err == nil {
		surveyed.listings[dir] = fresh
	}
	return fresh
}
