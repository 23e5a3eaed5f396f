// Package binary finds Terraform or OpenTofu. It stands apart so that the constructs can use it
// without the rest of package tf.
package binary

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Find returns the absolute path of the given program or, if that is empty, of the first
// terraform or tofu on PATH. It never returns standpat itself.
func Find(program string) (string, error) {
	if program != "" {
		path, err := exec.LookPath(program)
		if err != nil {
			return "", fmt.Errorf("%s is not a program that can be run; point --terraform or STANDPAT_TERRAFORM at Terraform or OpenTofu", program)
		}
		if isSelf(path) {
			return "", fmt.Errorf("%s is standpat itself; point --terraform or STANDPAT_TERRAFORM at Terraform or OpenTofu", program)
		}
		return filepath.Abs(path)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, name := range []string{"terraform", "tofu"} {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) && !isSelf(path) {
				return path, nil
			}
		}
	}
	return "", errors.New("there is no terraform or tofu on PATH; install Terraform or OpenTofu, or name one with --terraform")
}

func isSelf(path string) bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	a, errA := os.Stat(self)
	b, errB := os.Stat(path)
	return errA == nil && errB == nil && os.SameFile(a, b)
}
