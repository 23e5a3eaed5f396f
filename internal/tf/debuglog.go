package tf

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Terraform's debug log quotes every request, secrets included, in more encodings than could be
// searched for. So it goes to a private file or nowhere.

const logPath = "TF_LOG_PATH"

var logLevels = []string{"TF_LOG", "TF_LOG_CORE", "TF_LOG_PROVIDER"}

// withPrivateLog returns t with its debug log, if one is asked for, in a file that only the user can read.
func (t Tool) withPrivateLog() (Tool, error) {
	asked := slices.ContainsFunc(logLevels, func(name string) bool {
		level, _ := t.Getenv(name)
		return level != ""
	})
	path, _ := t.Getenv(logPath)
	if !asked || path == "" {
		t.LogWithheld = asked
		return t.without(logLevels...).without(logPath), nil
	}
	// Terraform would start a relative path at each stack's folder. And if it cannot open the file, it logs to the terminal.
	path, err := filepath.Abs(path)
	if err == nil {
		err = createPrivate(path)
	}
	if err != nil {
		return Tool{}, fmt.Errorf("%s cannot take Terraform's debug log, which holds secrets: %w; name a file of your own", logPath, err)
	}
	t.Env = append(t.without(logPath).Env, logPath+"="+path)
	return t, nil
}

func createPrivate(path string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // such as /dev/stderr
		return fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Chmod(0o600)
}
