package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

func TestApplyWithStateInPostgreSQL(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	query := applyStartPostgres(t, sb)
	const backend = "backend: {pg: {}}\n"
	ours, theirs := sb.In("ours"), sb.In("theirs")
	applyWritePolicies(ours, backend)

	t.Log("Looking at the platforms that have no stack creates nothing for them.")
	applyCommand(ours).Run().Want(0, "first deployment", "the PostgreSQL schema standpat_dev-fwaas")
	if schemas := query("select nspname from pg_namespace where nspname like 'standpat%'"); schemas != "standpat_dev-fwaas" {
		t.Errorf("the schemas are %q", schemas)
	}

	t.Log("A run from another checkout meets the lock. One that waits for it sees what the first did.")
	ours.Edit("dev.yaml", "port: 443", "port: 8443")
	theirs.Write("dev.yaml", ours.Read("dev.yaml"))
	slow := sb.Journal.Hold(applyPolicyWrite)
	first := applyCommand(ours, "--stack", "fwaas").Start()
	first.WaitForFault(slow)
	applyWantNoWrites(t, applyCommand(theirs, "--stack", "fwaas").Run().Want(1, "another run holds the lock on the PostgreSQL schema standpat_dev-fwaas"))
	patient := theirs.Command("standpat", "plan", "-f", "dev.yaml", "--stack", "fwaas", "--lock-timeout", "5m", "--detailed-exitcode").Start()
	patient.WaitForOutput("planning")
	slow.Clear()
	first.Wait().Want(0)
	patient.Wait().Want(0)
	applyWantRule(t, sb, "in", "8443")

	t.Log("A platform that leaves the config is found in the database, even where its provider cannot be had.")
	bare := sb.In("bare")
	bare.Write("dev.yaml", "version: 1\n"+backend)
	bare.Write("no-providers.tfrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %q }\n}\n", bare.Dir))
	dropped := applyCommand(bare)
	dropped.Env = []string{"TF_CLI_CONFIG_FILE=" + bare.Path("no-providers.tfrc")}
	applyWantNoWrites(t, dropped.Run().Want(3, "retire: [group/edge, policy/in, policy/out]"))

	t.Log("A database that cannot be reached is no proof that it is empty.")
	dropped = applyCommand(bare)
	dropped.Env = []string{"PGDATABASE=absent"}
	dropped.Run().Want(1, "cannot tell whether")

	t.Log("Going back to local state is a changed backend.")
	ours.Edit("dev.yaml", backend, "")
	applyWantNoWrites(t, applyCommand(ours).Run().Want(1, "its backend has changed"))

	t.Log("The remedy for the dropped platform works, and the entries can go afterwards.")
	bare.Write("dev.yaml", "version: 1\n"+backend+"retire: [group/edge, policy/in, policy/out]\n")
	sb.Watch.Expect("port/" + sb.Neutron.Group("edge").Ports[0])
	applyCommand(bare, "--stack", "fwaas").Run().Want(0)
	if left := len(sb.Neutron.Groups()) + len(sb.Neutron.Policies()) + len(sb.Neutron.Rules()); left > 0 {
		t.Errorf("%d objects are left", left)
	}
	bare.Write("dev.yaml", "version: 1\n"+backend)
	bare.Standpat("plan", "-f", "dev.yaml", "--detailed-exitcode").Want(0)
}

// applyStartPostgres starts a server on loopback, points the sandbox at it, and returns a way to query it.
func applyStartPostgres(t *testing.T, sb *sandbox.Sandbox) (query func(string) string) {
	t.Helper()
	prefix, err := filepath.EvalSymlinks(sb.Checkout(".tools/postgres"))
	if err != nil {
		t.Skipf("SKIPPING THE pg BACKEND: there is no PostgreSQL server; install one, or micromamba, and run make tools (%v)", err)
	}
	dir, err := os.MkdirTemp("", "standpat-pg")
	applyMust(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })

	// The server refuses to run as root.
	var user *syscall.Credential
	if os.Geteuid() == 0 {
		const nobody = 65534
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		applyMust(t, os.Chown(dir, nobody, nobody))
		reach := exec.Command("test", "-x", filepath.Join(prefix, "bin", "postgres"))
		reach.Dir, reach.SysProcAttr = dir, &syscall.SysProcAttr{Credential: user}
		if err := reach.Run(); err != nil {
			t.Skipf("SKIPPING THE pg BACKEND: the user nobody cannot run %s; install the system's PostgreSQL and run make tools (%v)", prefix, err)
		}
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	applyMust(t, err)
	port := fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
	applyMust(t, listener.Close())
	settings := map[string]string{"PGHOST": "127.0.0.1", "PGPORT": port, "PGUSER": "standpat", "PGDATABASE": "postgres", "PGSSLMODE": "disable"}

	run := func(program string, args ...string) string {
		t.Helper()
		cmd := exec.Command(filepath.Join(prefix, "bin", program), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"PGDATA=data", "LC_ALL=C"}, &syscall.SysProcAttr{Credential: user}
		for name, value := range settings {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			log, _ := os.ReadFile(filepath.Join(dir, "log"))
			t.Fatalf("%s: %v\n%s%s", cmd, err, out, log)
		}
		return strings.TrimSpace(string(out))
	}
	run("initdb", "--username=standpat", "--auth=trust", "--no-sync")
	run("pg_ctl", "start", "--wait", "--log=log", "--options=-h 127.0.0.1 -k '' -F")
	t.Cleanup(func() { run("pg_ctl", "stop", "--mode=immediate") })

	for name, value := range settings {
		sb.Setenv(name, value)
	}
	return func(sql string) string {
		return run("psql", "--no-psqlrc", "--tuples-only", "--no-align", "--command", sql)
	}
}
