package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// process is a resident program that speaks JSON-RPC on its stdio.
type process struct {
	*conn
	command *exec.Cmd
	stdin   io.Closer
	stderr  bytes.Buffer
	started time.Time
	// startup is the time from starting the program to its first reply.
	startup time.Duration
}

// start runs command until stop is called or the section ends.
func (b *bench) start(command *exec.Cmd, headers bool) (*process, error) {
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	p := &process{conn: newConn(stdout.(*os.File), stdin, headers), command: command, stdin: stdin}
	command.Stderr, command.WaitDelay = &p.stderr, time.Second
	p.started = time.Now()
	if err := command.Start(); err != nil {
		return nil, err
	}
	b.running = append(b.running, p)
	return p, nil
}

// initialize makes the handshake, which LSP and MCP shape alike.
func (p *process) initialize(params, result any, thenNotify string) error {
	if _, err := p.call("initialize", params, result); err != nil {
		p.stop()
		return fmt.Errorf("%s: %w\n%s", p.command, err, &p.stderr)
	}
	p.startup = time.Since(p.started)
	return p.notify(thenNotify)
}

func (p *process) stop() {
	if p.conn == nil {
		return
	}
	p.conn = nil
	p.stdin.Close()
	defer time.AfterFunc(10*time.Second, func() { _ = p.command.Process.Kill() }).Stop()
	_ = p.command.Wait() // Every answer was already checked.
}

// The fields of /proc/PID/status that hold resident memory.
const (
	memoryNow  = "VmRSS"
	memoryPeak = "VmHWM"
)

func (p *process) memory(field string) (megabytes, error) {
	value, err := procField(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid), field)
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseFloat(strings.TrimSuffix(value, " kB"), 64)
	return megabytes(kibibytes * 1024 / 1e6), err
}

// cpuTime is the user and system time used so far, in steps of 10 ms.
func (p *process) cpuTime() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.command.Process.Pid))
	if err != nil {
		return 0, err
	}
	afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	userTicks, userErr := strconv.Atoi(afterName[11])
	systemTicks, systemErr := strconv.Atoi(afterName[12])
	return time.Duration(userTicks+systemTicks) * 10 * time.Millisecond, errors.Join(userErr, systemErr)
}

// procField reads the first "name: value" line of a file in /proc.
func procField(file, name string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(content)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", file, name)
}

// timeCommand runs a program that answers once and exits.
func timeCommand(command *exec.Cmd) (stdout []byte, took time.Duration, err error) {
	var out, complaints bytes.Buffer
	command.Stdout, command.Stderr = &out, &complaints
	start := time.Now()
	err = command.Run()
	took = time.Since(start)
	if err != nil {
		err = fmt.Errorf("%s: %w: %.500s%.500s", command, err, &complaints, &out)
	}
	return out.Bytes(), took, err
}

func firstLineOf(command *exec.Cmd) (string, error) {
	output, _, err := timeCommand(command)
	line, _, _ := strings.Cut(string(output), "\n")
	return line, err
}
