package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

// The settings, which docs/testing.md describes.
const (
	tierSetting       = "STANDPAT_TEST_TIER"
	terraformSetting  = "STANDPAT_TEST_TERRAFORM"
	openNebulaSetting = "STANDPAT_TEST_OPENNEBULA_PROVIDER"
	moduleSetting     = "STANDPAT_TEST_VMSERIES_MODULE"
)

const openNebulaVersion = "1.5.0"

// tools is what all sandboxes of a process share.
type tools struct {
	checkout   string
	dir        string            // what `make tools` filled
	programs   map[string]string // by their names on a sandbox's PATH
	openNebula string            // the provider or its stand-in
	goEnv      []string          // lets the go command work offline under another HOME
}

var findTools = sync.OnceValues(func() (*tools, error) {
	checkout, err := findCheckout()
	if err != nil {
		return nil, err
	}
	t := &tools{checkout: checkout, dir: filepath.Join(checkout, ".tools"), goEnv: []string{"GOPROXY=off"}}
	if _, err := os.Stat(filepath.Join(t.dir, "providers")); err != nil {
		return nil, fmt.Errorf("%w; run make tools", err)
	}
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		value, err := output(checkout, "go", "env", name)
		if err != nil {
			return nil, err
		}
		t.goEnv = append(t.goEnv, name+"="+value)
	}
	terraform, err := t.findTerraform()
	if err != nil {
		return nil, err
	}
	// A version manager's shim would not find Node from another HOME.
	node, err := output(checkout, "node", "-p", "process.execPath")
	if err != nil {
		return nil, err
	}
	standpat, err := t.build(".", "standpat")
	if err != nil {
		return nil, err
	}
	// OpenTofu goes by both names, or standpat would prefer a Terraform further along the PATH.
	t.programs = map[string]string{"standpat": standpat, "node": node, "cdktf": filepath.Join(t.dir, "bin", "cdktf"), "terraform": terraform}
	t.programs[filepath.Base(terraform)] = terraform
	t.openNebula, err = t.findOpenNebula(terraform)
	return t, err
})

func findCheckout() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "scripts", "install-tools.sh")); err == nil {
			return dir, nil
		}
	}
	return "", cmp.Or(err, errors.New("the working directory is not in a checkout of standpat"))
}

func (t *tools) findTerraform() (string, error) {
	candidates := []string{"terraform", "tofu", filepath.Join(t.dir, "bin", "tofu")}
	switch name := os.Getenv(terraformSetting); {
	case strings.ContainsRune(name, filepath.Separator):
		candidates = []string{t.fromCheckout(name)}
	case name != "":
		candidates = []string{filepath.Join(t.dir, "bin", name), name}
	}
	for _, name := range candidates {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("found none of %s; run make tools, or check %s", strings.Join(candidates, ", "), terraformSetting)
}

func (t *tools) findOpenNebula(terraform string) (string, error) {
	switch setting := os.Getenv(openNebulaSetting); setting {
	case "":
		return t.build("test/sandbox/cmd/terraform-provider-opennebula", "terraform-provider-opennebula")
	case "registry":
		return t.downloadOpenNebula(terraform)
	default:
		return exec.LookPath(t.fromCheckout(setting))
	}
}

// downloadOpenNebula runs outside any sandbox, with the user's own network and CLI configuration.
func (t *tools) downloadOpenNebula(terraform string) (path string, err error) {
	err = t.inBuildDir(func(dir string) error {
		config := fmt.Sprintf(`{"terraform": {"required_providers": {"opennebula": {"source": "OpenNebula/opennebula", "version": %q}}}}`, openNebulaVersion)
		if err := os.WriteFile(filepath.Join(dir, "main.tf.json"), []byte(config), 0o644); err != nil {
			return err
		}
		if _, err := output(dir, terraform, "init", "-input=false", "-no-color"); err != nil {
			return err
		}
		found, _ := filepath.Glob(filepath.Join(dir, ".terraform/providers/*/opennebula/opennebula", openNebulaVersion, "*/terraform-provider-*"))
		if len(found) == 0 {
			return fmt.Errorf("terraform init left no OpenNebula provider in %s", dir)
		}
		path = found[0]
		return nil
	})
	return path, err
}

// ReleaseOpenNebula makes the OpenNebula provider available under a further version.
func (sb *Sandbox) ReleaseOpenNebula(version string) {
	sb.owner.Helper()
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		sb.link(sb.tools.openNebula, filepath.Join(sb.mirror, registry, "opennebula/opennebula", version,
			runtime.GOOS+"_"+runtime.GOARCH, "terraform-provider-opennebula_v"+version))
	}
}

// build always writes to the same place, where the go command leaves a current program alone.
func (t *tools) build(pkg, name string) (path string, err error) {
	err = t.inBuildDir(func(dir string) error {
		path = filepath.Join(dir, name)
		_, err := output(t.fromCheckout(pkg), "go", "build", "-buildvcs=false", "-o", path, ".")
		return err
	})
	return path, err
}

// inBuildDir runs f under a lock, as `go test ./...` runs several packages at once.
func (t *tools) inBuildDir(f func(dir string) error) error {
	dir := filepath.Join(t.checkout, "bin", "sandbox")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return f(dir)
}

func (t *tools) fromCheckout(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.checkout, path)
}

func output(dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s in %s: %w\n%s", cmd, dir, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// Checkout returns the absolute form of a path from the root of the repository.
func (sb *Sandbox) Checkout(path string) string { return sb.tools.fromCheckout(path) }

// Program returns the path of standpat, terraform (which may be OpenTofu), cdktf or node.
func (sb *Sandbox) Program(name string) string { return cmp.Or(sb.tools.programs[name], name) }

// Build compiles the main package in a folder of the repository, and returns the program's path.
func (sb *Sandbox) Build(pkg string) string {
	sb.owner.Helper()
	path, err := sb.tools.build(pkg, "program-"+strings.ReplaceAll(filepath.Clean(pkg), "/", "-"))
	sb.check(err)
	return path
}

// UsesStandIn reports whether the OpenNebula provider is the stand-in and not the real one.
func (sb *Sandbox) UsesStandIn() bool { return os.Getenv(openNebulaSetting) == "" }

// VendorModule returns the folder of the vendor's real vmseries module, or "" if the setting names none.
// The setting may name that folder or the root of the vendor's repository.
func (sb *Sandbox) VendorModule() string {
	setting := os.Getenv(moduleSetting)
	if setting == "" {
		return ""
	}
	nested := filepath.Join(sb.Checkout(setting), "modules", "vmseries")
	if _, err := os.Stat(nested); err == nil {
		return nested
	}
	return sb.Checkout(setting)
}
