package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
)

func TestPipelineLockFiles(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	const lock, inStack = "locks/dev-oneflow.lock.hcl", "cdktf.out/stacks/dev-oneflow/.terraform.lock.hcl"
	plan := func(in *sandbox.Sandbox, args ...string) sandbox.Result {
		return in.Standpat(append([]string{"plan", "-f", "dev.yaml"}, args...)...)
	}
	wantLocked := func(in *sandbox.Sandbox, version string) {
		t.Helper()
		if text := in.Read(lock); text != in.Read(inStack) || !strings.Contains(text, `version     = "`+version+`"`) {
			t.Fatalf("want %s locked, here and in the stack's folder:\n%s", version, text)
		}
	}
	sb.Write("dev.yaml", "version: 1\n"+recoverServices)
	plan(sb).Want(0, lock+"; commit it")
	wantLocked(sb, "1.5.0")

	t.Log("A new release does not reach a fresh checkout, whether that synthesizes or plans.")
	sb.ReleaseOpenNebula("1.6.0")
	fresh := sb.In("fresh")
	fresh.Write("dev.yaml", sb.Read("dev.yaml"))
	fresh.Write(lock, sb.Read(lock))
	fresh.Synth("dev.yaml")
	wantLocked(fresh, "1.5.0")
	plan(fresh, "--out", "plan").Want(0)
	wantLocked(fresh, "1.5.0")

	t.Log("Only --upgrade moves the lock, as far as the pin allows.")
	plan(fresh, "--upgrade").Want(0, "commit it")
	wantLocked(fresh, "1.6.0")
	fresh.Write("dev.yaml", sb.Read("dev.yaml")+"providers: {opennebula: 1.5.0}\n")
	plan(fresh).Want(1, "no longer allows", "--upgrade")
	plan(fresh, "--upgrade").Want(0)
	wantLocked(fresh, "1.5.0")

	t.Log("A lock file with a merge conflict is named.")
	sound := fresh.Read(lock)
	fresh.Write(lock, "<<<<<<< HEAD\n"+sound)
	plan(fresh).Want(1, "is a copy of "+lock)
	fresh.Write(lock, sound)

	t.Log("A saved plan brings its own lock file.")
	fresh.Write(lock, strings.ReplaceAll(fresh.Read(lock), "1.5.0", "1.6.0"))
	fresh.Standpat("apply", "--auto-approve", "plan").Want(0)

	t.Log("A Terraform that is too old is named.")
	sb.Write("future.sh", `standpat synth -f dev.yaml && sed -i.old 's/\("required_version": *\)"[^"]*"/\1">= 99.0.0"/' cdktf.out/stacks/*/cdk.tf.json`)
	sb.Standpat("plan", "--app", "sh future.sh").Want(1, "the stack needs >= 99.0.0; install a later one")
}

func TestPipelineVarsAndTheDebugLog(t *testing.T) {
	t.Parallel()
	sb := sandbox.New(t)
	sb.Write("dev.yaml", "version: 1\n"+recoverServices)
	sb.Edit("dev.yaml", "cardinality: 1", "cardinality: 1, template_contents: {BUILD: {var: build}}",
		"shop: {roles", `shop: {user_inputs: {KEY: "M|text|Key"}, roles`, "redeploy: r1", "inputs: {KEY: {secret: key}}")
	run := func(env []string, args ...string) sandbox.Result {
		command := sb.Command("standpat", args...)
		command.Env = env
		return command.Run()
	}
	run([]string{"TF_VAR_key=s3cret-key", "TF_VAR_build="}, "plan", "-f", "dev.yaml").Want(1, "set TF_VAR_build")

	t.Log("The job that applies needs no variable, and its debug log goes to a private file.")
	variables := []string{"TF_VAR_key=s3cret-key", "TF_VAR_build=build-41", "TF_LOG=debug"}
	planned := run(variables, "plan", "-f", "dev.yaml", "--out", "plan").Want(0, "set TF_LOG_PATH to a file")
	applied := run([]string{"TF_LOG=debug", "TF_LOG_PATH=debug.log"}, "apply", "--auto-approve", "plan").Want(0)
	if output := planned.Output() + applied.Output(); strings.Contains(output, "s3cret") || strings.Contains(output, "[DEBUG]") {
		t.Errorf("the log or a secret was printed\n%s", output)
	}
	info, err := os.Stat(sb.Path("debug.log"))
	if applyMust(t, err); info.Mode().Perm() != 0o600 || !strings.Contains(sb.Read("debug.log"), "[DEBUG]") {
		t.Errorf("want a private debug log, got %d bytes with mode %v", info.Size(), info.Mode())
	}
	run(append(variables, "TF_LOG_PATH=/dev/stderr"), "plan", "-f", "dev.yaml").Want(1, "not a plain file")

	t.Log("A report shows a var's values.")
	run([]string{"TF_VAR_key=s3cret-key", "TF_VAR_build=build-42"}, "plan", "-f", "dev.yaml").Want(0, "build-41", "build-42")
}
