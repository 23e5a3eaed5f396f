package tf

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
)

const dataDir = ".terraform"

// Pack returns an archive of the configuration and the providers' lock file, from which the same
// plan can be made and applied elsewhere.
func (d *Dir) Pack() ([]byte, error) {
	var packed bytes.Buffer
	archive, folder := zip.NewWriter(&packed), os.DirFS(d.Path)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == dataDir:
			return fs.SkipDir
		case err != nil || entry.IsDir() || name == "plan" || strings.Contains(name, ".tfstate"): // cdktf diff leaves a plan
			return err
		}
		content, err := fs.ReadFile(folder, name)
		if name == ConfigFile {
			content, err = json.Marshal(d.opened)
		}
		if err != nil {
			return err
		}
		file, err := archive.Create(name)
		if err == nil {
			_, err = file.Write(content)
		}
		return err
	})
	if err == nil {
		err = archive.Close()
	}
	return packed.Bytes(), err
}

// Unpack writes what [Dir.Pack] returned to dir, and nowhere else.
func Unpack(packed []byte, dir string) error {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(archive, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return root.MkdirAll(name, 0o777)
		}
		content, err := fs.ReadFile(archive, name)
		if err != nil {
			return err
		}
		return root.WriteFile(name, content, 0o666)
	})
}
