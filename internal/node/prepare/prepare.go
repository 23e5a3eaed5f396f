// Package prepare, once imported, readies the environment for jsii, which reads it and unpacks its
// runtime into a temporary folder while packages are being initialized. Main is too late for that,
// and a failure there is a panic that nothing can catch.
//
// This package comes first only as long as it imports nothing but os.
package prepare

import "os"

var (
	replaced = map[string]string{} // the former values of variables that are set for jsii alone
	tempDir  string
	tempErr  error
)

func init() {
	// The banner about Node 20, which the cdktf CLI still supports, would bury every report.
	const banner = "JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION"
	if os.Getenv(banner) == "" {
		replace(banner, "20")
	}
	if maySynthesize() {
		if tempErr = makeTempDir(); tempErr == nil {
			replace("TMPDIR", tempDir) // an interrupted Node does not clean up after itself
			return
		}
	}
	replace("JSII_RUNTIME", "false") // given a command for its runtime, jsii unpacks nothing
}

func replace(name, value string) {
	replaced[name] = os.Getenv(name)
	_ = os.Setenv(name, value) // it fails only on a malformed name
}

// maySynthesize errs toward yes, which only costs the unpacking.
func maySynthesize() bool {
	for _, arg := range os.Args {
		switch arg {
		case "synth", "plan", "apply", "status", "destroy", "output", "--held", "--held=true":
			return true
		}
	}
	return os.Getenv("CDKTF_OUTDIR") != ""
}

func makeTempDir() (err error) {
	if tempDir, err = os.MkdirTemp("", "standpat-jsii-"); err != nil {
		return err
	}
	const runtimeSize = 3 << 20 // a full disk still takes an empty folder
	probe := tempDir + "/room"
	if err := os.WriteFile(probe, make([]byte, runtimeSize), 0o600); err != nil {
		return err
	}
	return os.Remove(probe)
}

// Restore puts back the environment that the program was given. Main calls it first.
func Restore() {
	for name, value := range replaced {
		if value == "" {
			_ = os.Unsetenv(name)
		} else {
			_ = os.Setenv(name, value)
		}
	}
}

// TempErr reports why jsii could not be given a temporary folder, without which nothing can be synthesized.
func TempErr() error { return tempErr }

// RemoveTempDir deletes all temporary files of jsii, which must have been closed.
func RemoveTempDir() { _ = os.RemoveAll(tempDir) }
