package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// bench is what the sections share.
type bench struct {
	options
	ctx     context.Context
	scratch string
	pace    pace
	report  report
	running []*process

	node, referenceScript, fffScript, ripgrep, fd, goSource string
	// goCopy is made on first use.
	goCopy string
}

func newBench(ctx context.Context, chosen options) (*bench, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("memory and CPU use are read from /proc, so this needs Linux")
	}
	b := &bench{options: chosen, ctx: ctx, pace: pace{rounds: 5, turn: 20 * time.Millisecond, patience: 300 * time.Millisecond}}
	if chosen.full {
		b.pace = pace{rounds: 9, turn: 20 * time.Millisecond, patience: 800 * time.Millisecond}
	}
	if err := b.findPrograms(); err != nil {
		return nil, err
	}
	var err error
	b.scratch, err = newScratch("")
	return b, err
}

func newScratch(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, "stet-bench-")
	if err != nil {
		return "", err
	}
	return realPath(dir)
}

func (b *bench) findPrograms() (err error) {
	if b.stet, err = realPath(b.stet); err != nil {
		return fmt.Errorf("%w: run make build", err)
	}
	if b.kernel != "" {
		if b.kernel, err = realPath(b.kernel); err != nil {
			return fmt.Errorf("-kernel: %w", err)
		}
	}
	var failures [5]error
	b.fffScript, failures[0] = realPath(filepath.Join(b.tools, "peers/fff.mjs"))
	b.referenceScript, failures[1] = realPath(filepath.Join(b.nodePackage(referencePackage), "dist/index.js"))
	b.node, failures[2] = exec.LookPath("node")
	b.ripgrep, failures[3] = b.findPeer("rg")
	b.fd, failures[4] = b.findPeer("fd")
	if err := errors.Join(failures[:]...); err != nil {
		return fmt.Errorf("a peer is missing, so run cmd/stet-bench/setup.sh:\n%w", err)
	}
	goRoot, err := firstLineOf(exec.Command("go", "env", "GOROOT"))
	if err != nil {
		return err
	}
	b.goSource, err = realPath(filepath.Join(goRoot, "src"))
	return err
}

const (
	referencePackage = "@modelcontextprotocol/server-filesystem"
	fffPackage       = "@ff-labs/fff-node"
)

func (b *bench) nodePackage(name string) string {
	return filepath.Join(b.tools, "peers/node_modules", name)
}

func (b *bench) findPeer(name string) (string, error) {
	if path, err := realPath(filepath.Join(b.tools, "conda/bin", name)); err == nil {
		return path, nil
	}
	return exec.LookPath(name)
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// place is where a program runs. Only programs with the same home can find one
// another, and none sees the user's own settings or sidecars.
type place struct{ root, home string }

// newPlace gives root a home of its own. With no root it makes an empty one.
func (b *bench) newPlace(root string) (place, error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return place{}, err
	}
	at := place{root: root, home: filepath.Join(dir, "home")}
	if root == "" {
		at.root = filepath.Join(dir, "workspace")
		err = os.Mkdir(at.root, 0o755)
	}
	return at, errors.Join(err, os.Mkdir(at.home, 0o700))
}

func (at place) path(name string) string { return filepath.Join(at.root, name) }

func (b *bench) command(at place, program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(b.ctx, program, args...)
	command.Dir, command.Env = at.root, []string{"HOME=" + at.home, "PATH=" + os.Getenv("PATH")}
	return command
}

func (b *bench) stopAll() {
	for _, p := range b.running {
		p.stop()
	}
	b.running = nil
}

// waitUntil lets time pass where the passing of time is what is measured.
func (b *bench) waitUntil(moment time.Time) {
	select {
	case <-time.After(time.Until(moment)):
	case <-b.ctx.Done():
	}
}
