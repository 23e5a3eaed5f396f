package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/text/escape"
)

// inspectAt reads an environment's file, and all that it names, as they were at a commit.
func inspectAt(cmd *cobra.Command, ref, file string) (*config.Environment, error) {
	scratch, err := os.MkdirTemp("", "standpat-base-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return nil, err
	}
	tree := filepath.Join(scratch, "tree") + string(filepath.Separator)
	// A hook sets GIT_DIR, with which git takes whichever folder it runs in for the top of the tree.
	environment := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "GIT_DIR=") || strings.HasPrefix(v, "GIT_WORK_TREE=") })
	// With an index of its own, git leaves the user's index and working tree alone.
	environment = append(environment, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	git := func(dir string, args ...string) (string, error) {
		run := exec.CommandContext(cmd.Context(), "git", append([]string{"-c", "core.splitIndex=false"}, args...)...)
		run.Dir, run.Env = dir, environment
		out, err := run.Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = errors.New(escape.Terminal(strings.TrimSpace(string(exit.Stderr))))
		}
		return strings.TrimSuffix(string(out), "\n"), err
	}

	places, err := git(filepath.Dir(file), "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("--base needs git, and %s in a repository (%w); without one, run: standpat policy diff OLD NEW", file, err)
	}
	top, folder, _ := strings.Cut(places, "\n")
	commit, err := git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("the repository has no commit %q; check the name, or fetch it if the clone is shallow", ref)
	}
	if _, err = git(top, "read-tree", commit); err == nil {
		_, err = git(top, "checkout-index", "--all", "--prefix="+tree)
	}
	if err != nil {
		return nil, fmt.Errorf("git cannot check out %q: %w", ref, err)
	}

	old := filepath.Join(tree, folder, filepath.Base(file))
	if _, err := os.Lstat(old); errors.Is(err, fs.ErrNotExist) {
		cmd.PrintErrf("%s does not exist at %q, so all of its policies are new\n", file, ref)
		return &config.Environment{}, nil
	}
	env, err := config.Inspect(old)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), tree, escape.Terminal(ref)+":"))
	}
	for _, read := range env.Files {
		// A file outside the checkout would be read as it is today on both sides, which hides its changes.
		if target, _ := filepath.EvalSymlinks(read); !strings.HasPrefix(target, tree) {
			return nil, fmt.Errorf("at %q the environment reads %s, which is not taken from that commit; name it by a relative path within the repository, or run: standpat policy diff OLD NEW",
				ref, cmp.Or(target, read))
		}
	}
	return env, nil
}
