package terminal

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

const (
	keyboardDevice = "CONIN$"
	usualEditor    = "notepad"
	usualPager     = "more"
)

func enableEscapes(file *os.File) bool {
	var mode uint32
	console := windows.Handle(file.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

// userProgram runs a command line such as %EDITOR% on a file. The path travels
// in a variable, which cmd expands once, so that a % in it stays text.
func userProgram(commandLine, path string) *exec.Cmd {
	program := exec.Command("cmd.exe")
	program.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /v:off /s /c "` + commandLine + ` "%STET_FILE%""`}
	program.Env = append(os.Environ(), "STET_FILE="+path)
	return program
}
