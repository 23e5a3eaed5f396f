// Package bootfiles reads the folder of files that a firewall boots from. They may hold secrets, so
// it hands on none of their text, and its errors quote none. It knows nothing of PAN-OS or Terraform.
package bootfiles

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/standpat/standpat/internal/text/problem"
)

// The limits are low because every plan and the state hold a copy of the files.
const (
	maxFiles = 100
	maxBytes = 8 << 20
)

const (
	templateEnding = ".tmpl"
	uploadYourself = "upload content and software updates to the firewall's folder of the bucket yourself"
)

var (
	// Placeholder matches $${ and ${NAME}, or as much of that as is there. Terraform reads it too, and must find no groups in it.
	Placeholder = regexp.MustCompile(`\$\$\{|\$\{[\w.-]*\}?`)

	// Terraform normalizes the Unicode in a path, so it may not find a file whose name is not ASCII.
	plainName = regexp.MustCompile(`^[ -~]+$`)

	// What editors and file managers leave in a folder.
	litter = regexp.MustCompile(`(?i)^(\..*|.*~|#.*#|thumbs\.db|desktop\.ini|__macosx)$`)
)

// A File is one file in the folder.
type File struct {
	Name string // from the folder on, with slashes
	Path string // by which it is opened
	Size int64
}

// IsTemplate reports whether the file's placeholders are filled in.
func (f File) IsTemplate() bool { return strings.HasSuffix(f.Name, templateEnding) }

// Target returns the name under which the file is uploaded.
func (f File) Target() string { return strings.TrimSuffix(f.Name, templateEnding) }

// IsXML reports whether the file is uploaded as XML.
func (f File) IsXML() bool { return strings.EqualFold(path.Ext(f.Target()), ".xml") }

// List returns a folder's files in order, and reads none.
func List(folder string) ([]File, error) {
	var files []File
	var size int64
	tree := os.DirFS(folder)
	err := fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		file := File{Name: name, Path: filepath.Join(folder, name)}
		if err == nil && name != "." && litter.MatchString(entry.Name()) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		var info fs.FileInfo
		if err == nil {
			info, err = fs.Stat(tree, name)
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s cannot be read (%w); name a folder that can, relative to the config file", file.Path, cause(err))
		case entry.IsDir():
			return nil
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is neither a file nor a link to one; copy what it stands for into the folder", file.Path)
		case !plainName.MatchString(name):
			return fmt.Errorf("the name of %s has a character outside ASCII, or one that cannot be printed; rename it", file.Path)
		}
		file.Size = info.Size()
		if size += file.Size; size > maxBytes || len(files) == maxFiles {
			return fmt.Errorf("with %s the folder passes the limit of %d files and %d MiB; %s", file.Path, maxFiles, maxBytes>>20, uploadYourself)
		}
		files = append(files, file)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

// cause leaves out the path that a message has already.
func cause(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func (f File) read() ([]byte, error) {
	data, err := os.ReadFile(f.Path)
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s cannot be read (%w); give yourself access to it", f.Path, cause(err))
	case len(data) == 0:
		return nil, fmt.Errorf("%s is empty, and the provider uploads no empty file; remove it", f.Path)
	case bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")):
		return nil, fmt.Errorf("%s is saved as UTF-16, as Windows PowerShell does; save it as UTF-8", f.Path)
	case !utf8.Valid(data) || slices.Contains(data, 0):
		return nil, fmt.Errorf("%s is not text in UTF-8; save it as that, or %s", f.Path, uploadYourself)
	}
	return data, nil
}

// A Use is the first place where a file has ${NAME}.
type Use struct {
	Name  string // empty for a ${ that no name and } follow
	Place problem.Place
}

// Uses returns the names that the file has placeholders for. It fails for a file that cannot be uploaded.
func (f File) Uses() ([]Use, error) {
	data, err := f.read()
	var uses []Use
	seen, number := map[string]bool{}, 0
	for line := range bytes.Lines(data) {
		number++
		for _, at := range Placeholder.FindAllIndex(line, -1) {
			inner, isUse := strings.CutPrefix(string(line[at[0]:at[1]]), "${")
			name, closed := strings.CutSuffix(inner, "}")
			if !closed {
				name = ""
			}
			if isUse && !seen[name] {
				seen[name] = true
				uses = append(uses, Use{name, problem.Place{File: f.Path, Line: number, Column: at[0] + 1}})
			}
		}
	}
	return uses, err
}

// MalformedAt returns where an XML file stops being well-formed, if it does.
func (f File) MalformedAt() (at problem.Place, malformed bool) {
	data, _ := f.read() // Uses reports its error
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for {
		if _, err := decoder.Token(); err != nil {
			line, column := decoder.InputPos()
			return problem.Place{File: f.Path, Line: line, Column: column}, !errors.Is(err, io.EOF)
		}
	}
}
