package shell

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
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

func canHideSecrets(scope *guard.Scope) bool {
	found := survey(scope, true)
	return found.complete && len(found.sensitive)+len(found.secrets) <= maxHiddenPaths
}

func survey(scope *guard.Scope, thorough bool) findings {
	surveyed.Lock()
	defer surveyed.Unlock()
	if !reflect.DeepEqual(surveyed.scope, scope) || len(surveyed.listings) > 2*thoroughSurveyDirs {
		surveyed.scope, surveyed.listings = scope, map[string]listing{}
	}
	limit := quickSurveyDirs
	if thorough {
		limit = thoroughSurveyDirs
	}
	var found findings
	queue := workspaceDirs(scope)
	for visited := 0; len(queue) > 0 && visited < limit; visited++ {
		dir := queue[0]
		listed := list(scope, dir)
		queue = append(queue[1:], listed.subdirs...)
		if listed.unreadable {
			found.secrets = append(found.secrets, dir)
		}
		for path, class := range listed.special {
			switch {
			case class&guard.Sensitive != 0:
				found.sensitive = append(found.sensitive, path)
			case class&guard.Secret != 0 && !isDir(path):
				found.secrets = append(found.secrets, path)
			case class&guard.RunsCode != 0:
				found.runsCode = append(found.runsCode, path)
			}
		}
	}
	found.complete = len(queue) == 0
	return found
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
