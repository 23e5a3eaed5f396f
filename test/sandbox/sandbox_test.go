package sandbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

func TestNothingOfTheUsersReachesACommand(t *testing.T) {
	for _, name := range []string{"GOOGLE_APPLICATION_CREDENTIALS", "OS_CLOUD", "OPENNEBULA_PASSWORD", "TF_CLI_ARGS", "STANDPAT_ENV"} {
		t.Setenv(name, "of-the-user")
	}
	env := sandbox.New(t).Command("env").Run().Want(0).Stdout
	if strings.Contains(env, "of-the-user") {
		t.Errorf("a variable was inherited:\n%s", env)
	}
	for line := range strings.Lines(env) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if u, err := url.Parse(value); err == nil && u.Host != "" && u.Hostname() != "127.0.0.1" {
			t.Errorf("%s points away from loopback: %s", name, value)
		}
		if name != "HTTPS_PROXY" {
			continue
		}
		response, err := http.Get(value)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if response.StatusCode != http.StatusForbidden {
			t.Errorf("the proxy answered %s", response.Status)
		}
	}
}

func TestKillReachesAChildInAnotherProcessGroup(t *testing.T) {
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip("finding descendants needs ps")
	}
	sb := sandbox.New(t)
	p := sb.Command("bash", "-c", `set -m; sleep 60 & echo "$! started"; wait`).Start()
	p.WaitForOutput("started")
	p.Kill()

	var child string
	if _, err := fmt.Sscan(p.Wait().Want(-1).Stdout, &child); err != nil {
		t.Fatal(err)
	}
	state := strings.TrimSpace(sb.Command("ps", "-o", "stat=", "-p", child).Run().Stdout)
	if state != "" && !strings.HasPrefix(state, "Z") {
		t.Errorf("the child is still in state %s", state)
	}
}
