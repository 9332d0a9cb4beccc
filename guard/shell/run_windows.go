package shell

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"stet/guard/fault"
)

const (
	nativeDialect = windowsCmd
	// cmd.exe takes a line of 8,191 characters, some of which start it.
	maxCmdCharacters = 8000
	stoppedExitCode  = 1
)

// RunHelperIfAsked must be the first call in main. On Windows a job object does the helper's work.
func RunHelperIfAsked() {}

func checkForShell(text string) error {
	const hint = "Join commands with &&, or write a script with write_file and run that."
	if strings.ContainsAny(strings.TrimSpace(text), "\r\n") {
		return fault.New(fault.InvalidArgument, "cmd.exe would run only the first line of the command").WithHint(hint)
	}
	if len(utf16.Encode([]rune(text))) > maxCmdCharacters {
		return fault.New(fault.TooLarge, "cmd.exe takes a command of %d characters at most", maxCmdCharacters).WithHint(hint)
	}
	return nil
}

func (c *Command) run(ctx context.Context, stdout, stderr io.Writer, started func()) (int, error) {
	if strings.HasPrefix(c.Dir.Abs(), `\\`) {
		return 0, fault.New(fault.InvalidArgument, "cmd.exe cannot work in the network path %s", c.Dir.Abs()).
			WithHint("Ask the user to open the workspace through a drive letter.")
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return 0, fault.From(err)
	}
	job, err := newJobObject()
	if err != nil {
		return 0, fault.From(err)
	}
	defer windows.CloseHandle(job)
	// cmd.exe reads the code page as it starts, so a second one runs the command.
	// Delayed expansion hands it over after the first has finished parsing.
	cmdExe := filepath.Join(system, "cmd.exe")
	line := fmt.Sprintf(`"%s" /d /v:on /s /c ""%s" 65001 >nul & "%[1]s" /d /v:off /s /c "!STET_COMMAND!""`, cmdExe, filepath.Join(system, "chcp.com"))
	c.env.set("STET_COMMAND", strings.TrimSpace(c.script))
	shell := exec.CommandContext(ctx, cmdExe)
	shell.SysProcAttr = &syscall.SysProcAttr{CmdLine: line, CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr, shell.WaitDelay = c.Dir.Abs(), c.env.list(), stdout, stderr, pipeGrace
	if err := shell.Start(); err != nil {
		return 0, fault.From(err)
	}
	if err = runInJob(job, uint32(shell.Process.Pid), started); err != nil {
		_ = shell.Process.Kill()
	}
	// A cancel kills the shell alone. The rest of its tree ends here.
	_ = windows.TerminateJobObject(job, stoppedExitCode)
	_ = shell.Wait() // the exit code tells the outcome
	if err != nil {
		return 0, fault.From(err)
	}
	return shell.ProcessState.ExitCode(), nil
}

// newJobObject makes a job whose processes end when its handle closes, as it does if the sidecar is killed.
func newJobObject() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{}
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pinner runtime.Pinner
	pinner.Pin(limits)
	defer pinner.Unpin()
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

// runInJob puts a suspended process in job before it can start another, and waits for it to exit.
func runInJob(job windows.Handle, pid uint32, started func()) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.SYNCHRONIZE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	if err := resume(pid); err != nil {
		return err
	}
	started()
	_, err = windows.WaitForSingleObject(process, windows.INFINITE)
	return err
}

// resume looks the first thread up, because os/exec closes its handle.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(snapshot)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(snapshot, &entry); err == nil && entry.OwnerProcessID != pid; {
		err = windows.Thread32Next(snapshot, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}
