// Shell opens a shell on the simulated clouds, and removes all of it when that shell ends.
// `make sandbox` runs it. Inside that shell the same program is the command clouds.
package main

import (
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/standpat/standpat/test/sandbox"
)

// consoleVariable holds the URL at which the command clouds finds its sandbox.
const consoleVariable = "SANDBOX_CONSOLE"

const welcome = `This shell has three simulated clouds, all empty, and no access to a real one.
standpat, cdktf and terraform are the real programs.

  standpat init   starts a project here, in %s
  clouds          shows what the clouds hold; clouds help lists the faults that you can cause
  exit            removes the clouds and this folder

To learn by example, follow %s

`

const prompt = "sandbox$ "

// startUp is the shell's only start-up file.
const startUp = `
PS1='` + prompt + `'
PROMPT_COMMAND='clouds prompt $?'
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
`

// terminalVariables are all that the shell takes from the user's own environment.
var terminalVariables = []string{"TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL", "EDITOR"}

func main() {
	if url := os.Getenv(consoleVariable); url != "" && filepath.Base(os.Args[0]) == "clouds" {
		os.Exit(askConsole(url, os.Args[1:]))
	}
	sandbox.Main(runShell)
}

func runShell(sb *sandbox.Sandbox, owner sandbox.Owner) {
	console := newConsole(sb)
	server := httptest.NewServer(console)
	owner.Cleanup(server.Close)
	owner.Cleanup(console.close)
	self, err := os.Executable()
	if err != nil {
		owner.Fatalf("%v", err)
	}
	sb.Install("clouds", self)
	sb.Setenv(consoleVariable, server.URL)
	for _, name := range terminalVariables {
		if value, set := os.LookupEnv(name); set {
			sb.Setenv(name, value)
		}
	}
	sb.Write("../bashrc", startUp)

	fmt.Printf(welcome, sb.Dir, sb.Checkout("docs/tutorial.md"))
	shell := exec.Command("bash", "--rcfile", sb.Path("../bashrc"), "-i")
	shell.Dir, shell.Env = sb.Dir, sb.Environ()
	shell.Stdin, shell.Stdout, shell.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := shell.Start(); err != nil {
		owner.Fatalf("the sandbox needs bash: %v", err)
	}
	ended := make(chan struct{})
	owner.Cleanup(func() {
		_ = shell.Process.Signal(syscall.SIGHUP) // It may have ended. If not, it hangs up on its jobs too.
		<-ended
	})
	_ = shell.Wait() // Its exit code is only that of the user's last command.
	close(ended)
}
