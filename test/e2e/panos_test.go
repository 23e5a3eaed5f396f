package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/standpat/standpat/test/sandbox"
	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/story"
)

// panosSpy stands in front of Terraform, and notes its environment, its arguments and the files that it reads.
const panosSpy = `#!/bin/sh
{
	env
	for argument; do
		echo "$argument"
		case $argument in -var-file=*) cat "${argument#*=}" ;; esac
	done
	cat ./*.json
} >>%q 2>/dev/null
exec %q "$@"
`

// panosSecrets are the parts of the secrets that no escaping changes.
var panosSecrets = []string{panos.Password[:6], panos.LicenseKey}

func TestPANOSIsAskedWithSecretsThatGoNowhereElse(t *testing.T) {
	t.Parallel()
	sb := sandbox.NewExtended(t)
	hub := story.NewUpgrade(t, sb, story.UpgradeOptions{HA: true})
	sb.Write("spy", fmt.Sprintf(panosSpy, sb.Path("spy.log"), sb.Program("terraform")))
	sb.Setenv("STANDPAT_TERRAFORM", sb.Path("spy"))
	sb.Write("blab", "#!/bin/sh\n[ ! -e \"sick/$STANDPAT_FIREWALL\" ] || { echo \"$TF_VAR_panos_password $TF_VAR_license_api_key\"; exit 1; }\n")
	sb.Edit(hub.File, "interface: 1", "interface: 1\n        command: [./blab]")
	run := func(args ...string) sandbox.Result {
		t.Helper()
		return panosWantNoSecretIn(t, sb.Standpat(append(args, "-f", hub.File)...))
	}
	status := func() sandbox.Result { t.Helper(); return run("status", "--detailed-exitcode") }
	run("apply", "--auto-approve", "--verbose", "--show-terraform").Want(0)

	t.Log("With no insecure, a firewall's own certificate gets no password, and status cannot tell.")
	sb.Edit(hub.File, ", insecure: true", "")
	sb.PANOS.SetFault(panos.WrongPassword, true) // so that each login would be counted
	status().Want(0, "2 unknown", "health: cannot tell", "trust its issuer, or set insecure")
	if logins := sb.PANOS.Firewall("fw-a").RefusedLogins; logins > 0 {
		t.Errorf("fw-a was sent the password %d times", logins)
	}
	if runtime.GOOS == "linux" {
		sb.Write("issuer.pem", hub.Certificate)
		sb.Setenv("SSL_CERT_FILE", sb.Path("issuer.pem"))
	} else { // only its own store of certificates counts
		sb.Edit(hub.File, "panos: {", "panos: {insecure: true, ")
	}

	t.Log("A trusted one does. A refused login says nothing of the firewall, and is tried once.")
	status().Want(0, "2 unknown", "PAN-OS refused the login")
	if logins := sb.PANOS.Firewall("fw-a").RefusedLogins; logins != 1 {
		t.Errorf("fw-a refused %d logins, want 1", logins)
	}
	sb.PANOS.SetFault(panos.WrongPassword, false)

	t.Log("A firewall that fails its check is down. The passive member, which fails its probes, is not.")
	sb.Write("sick/fw-a", "")
	status().Want(2, "down firewall/fw-a", "does not pass its health check", "current firewall/fw-b")
	if err := os.Remove(sb.Path("sick/fw-a")); err != nil {
		t.Fatal(err)
	}

	t.Log("So is a pair to which the load balancers send nothing. They are asked with no password too.")
	sb.Compute.SetSick("fw-a", true)
	unaided := sb.Command("standpat", "status", "-f", hub.File, "--detailed-exitcode")
	unaided.Env = []string{"TF_VAR_panos_password="}
	unaided.Run().Want(2, "2 down", "finds it unhealthy")
	sb.Compute.SetSick("fw-a", false)

	t.Log("What is held is bumped, but not what is bumped already.")
	hub.SetImage(story.NextImage)
	run("redeploy", "firewall/fw-b").Want(0)
	onlyB := sb.Read(hub.File)
	if held := run("redeploy", "--held").Want(0, "firewall/fw-a now has redeploy: r2"); strings.Contains(held.Stdout, "fw-b") {
		t.Errorf("fw-b was bumped twice:\n%s", held)
	}
	sb.Write(hub.File, onlyB)

	t.Log("A saved plan needs the licensing key too, and says so before it writes.")
	run("plan", "--rolling", "--out", "plan").Want(0, "1 to redeploy")
	applySaved := sb.Command("standpat", "apply", "--rolling", "--auto-approve", "plan")
	applySaved.Env = []string{"TF_VAR_license_api_key="}
	applyWantNoWrites(t, applySaved.Run().Want(1, "set TF_VAR_license_api_key"))
	panosWantNoSecretIn(t, sb.Standpat("apply", "--rolling", "--auto-approve", "--verbose", "plan").Want(0))
	if credits := sb.PANOS.Credits(); credits != (panos.Credits{InUse: 2}) || !sb.PANOS.Firewall("fw-b-r2").Ready {
		t.Errorf("fw-b was not upgraded with its licence deactivated: %+v", credits)
	}

	t.Log("Under cdktf, a command that is only passed on gets no secret either.")
	passedOn := sb.Command("standpat", "version")
	passedOn.Env = []string{"TERRAFORM_BINARY_NAME=" + sb.Program("standpat")}
	passedOn.Run().Want(0, " v1.")

	if seen := sb.Read("spy.log"); !strings.Contains(seen, "GOOGLE_COMPUTE_CUSTOM_ENDPOINT=") || !strings.Contains(seen, "google_compute_instance") {
		t.Error("the spy saw nothing")
	}
	panosWantNoSecretBelow(t, filepath.Dir(sb.Dir))
}

func panosWantNoSecretIn(t *testing.T, result sandbox.Result) sandbox.Result {
	t.Helper()
	for _, secret := range panosSecrets {
		if strings.Contains(result.String(), secret) {
			t.Errorf("a secret was printed:\n%s", result)
		}
	}
	return result
}

// panosWantNoSecretBelow reads every file, which takes in the state, the stacks and the spy's notes.
func panosWantNoSecretBelow(t *testing.T, folder string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		for _, secret := range panosSecrets {
			if bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds a secret", path)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
