package emit

import "path/filepath"

// PathTo returns the way from the stack's folder to a file or folder that exists. It is relative,
// so that it also holds in another checkout.
func (s *Stack) PathTo(name string) (string, error) {
	out, err := physical(s.outdir())
	if err != nil {
		return "", err
	}
	target, err := physical(name)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(filepath.Join(out, "stacks", s.Intent.Name), target)
	return filepath.ToSlash(relative), err
}

// physical returns an absolute path with no symbolic link in it.
func physical(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}
