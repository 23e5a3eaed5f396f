package vmseries

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/text/problem"
)

// The files stand in every plan and in the state, once for each firewall.
const (
	maxBootstrapFiles = 100
	maxBootstrapBytes = 8 << 20
)

const (
	templateEnding = ".tmpl"
	uploadYourself = "upload content and software updates to the firewall's folder of the bucket yourself"
)

var (
	// placeholder matches $${ and ${NAME}. Terraform reads it too, and must find no groups in it.
	placeholder = regexp.MustCompile(`\$\$\{|\$\{[\w.-]*\}?`)
	bucketName  = regexp.MustCompile(`^[a-z][-a-z0-9]+[a-z0-9]$`)
	valueName   = regexp.MustCompile(`^[\w.-]+$`)
)

// A bootstrapFile is one file in the user's folder.
type bootstrapFile struct {
	name         string // from that folder on, with slashes
	placeholders []placeholderUse
}

type placeholderUse struct {
	name string // empty if it is malformed
	line int
}

func (f bootstrapFile) isTemplate() bool { return strings.HasSuffix(f.name, templateEnding) }
func (f bootstrapFile) target() string   { return strings.TrimSuffix(f.name, templateEnding) }

// readBootstrapFiles lists a folder's files, less the hidden ones and editors' backups. Its errors quote none of their text.
func readBootstrapFiles(folder string) (files []bootstrapFile, err error) {
	tree, size := os.DirFS(folder), int64(0)
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		shown := filepath.Join(folder, name)
		var info fs.FileInfo
		if err == nil && name != "." && (strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(name, "~")) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if err == nil {
			info, err = fs.Stat(tree, name)
		}
		switch {
		case err != nil:
			return fmt.Errorf("%s cannot be read (%w); name a folder, relative to the config file", shown, cmp.Or(errors.Unwrap(err), err))
		case entry.IsDir():
			return nil
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is neither a file nor a link to one; copy what it stands for into the folder", shown)
		}
		if size += info.Size(); size > maxBootstrapBytes || len(files) == maxBootstrapFiles {
			return fmt.Errorf("with %s the folder passes the limit of %d files and %d MiB; %s", shown, maxBootstrapFiles, maxBootstrapBytes>>20, uploadYourself)
		}
		file, err := readBootstrapFile(shown, name)
		files = append(files, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	return files, nil
}

func readBootstrapFile(path, name string) (bootstrapFile, error) {
	file := bootstrapFile{name: name}
	data, err := os.ReadFile(path)
	text := strings.TrimPrefix(string(data), "\uFEFF")
	switch {
	case err != nil:
		return file, fmt.Errorf("%s cannot be read (%w); give yourself access to it", path, cmp.Or(errors.Unwrap(err), err))
	case text == "":
		return file, fmt.Errorf("%s is empty, and the provider uploads no empty file; remove it", path)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return file, fmt.Errorf("%s is not text in UTF-8; save it as that, or %s", path, uploadYourself)
	case !file.isTemplate():
		return file, nil
	}
	line, counted := 1, 0
	for _, at := range placeholder.FindAllStringIndex(text, -1) {
		line, counted = line+strings.Count(text[counted:at[0]], "\n"), at[0]
		if inner, isUse := strings.CutPrefix(text[at[0]:at[1]], "${"); isUse {
			name, closed := strings.CutSuffix(inner, "}")
			if !closed {
				name = ""
			}
			file.placeholders = append(file.placeholders, placeholderUse{name, line})
		}
	}
	return file, nil
}

func (c *checker) bootstrapFiles() {
	b, at := c.Bootstrap, problem.At("bootstrap")
	if b == nil {
		return
	}
	switch {
	case b.Bucket == "":
		c.Add(at.At("bucket"), "bootstrap files need a bucket; give a name that nobody else in Google Cloud has")
	case !bucketName.MatchString(b.Bucket) || len(b.Bucket) > maxName || strings.HasPrefix(b.Bucket, "goog") || strings.Contains(b.Bucket, "google"):
		c.Add(at.At("bucket"), "%q cannot name the bucket; use 3 to %d lower-case letters, digits and -, with a letter first, no - last and no google", b.Bucket, maxName)
	}
	for field, metadata := range map[string]map[string]string{"bootstrap_options": c.BootstrapOptions, "metadata": c.Metadata} {
		if _, set := metadata[panos.Bucket]; set {
			c.Add(problem.At(field, panos.Bucket), "bootstrap.bucket sets this key; keep one or the other")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.BootstrapOptions)) {
		if key != panos.SSHKeys && strings.ContainsAny(key+strings.TrimSpace(c.BootstrapOptions[key]), "\r\n") {
			c.Add(problem.At("bootstrap_options", key), "init-cfg.txt has one line for each option, and this has several; write it on one")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(b.Values)) {
		if !valueName.MatchString(name) {
			c.Add(at.At("values", name), "a template cannot name %q; use letters, digits, _ and -", name)
		}
	}
	if b.Files == "" {
		return
	}
	files, err := readBootstrapFiles(b.Files)
	c.Nest(at.At("files"), err)
	if err == nil && len(files) == 0 {
		c.Add(at.At("files"), "%s has no files; put one such as config/bootstrap.xml there, or remove the key", b.Files)
	}
	values := c.templateValues("")
	for _, file := range files {
		c.bootstrapFile(at.At("files"), file, files, values)
	}
}

func (c *checker) bootstrapFile(at problem.Path, file bootstrapFile, all []bootstrapFile, values map[string]string) {
	shown := filepath.Join(c.Bootstrap.Files, file.name)
	folder, _, _ := strings.Cut(file.name, "/")
	switch {
	case folder == file.name || folder != "plugins" && !slices.Contains(requiredFolders, folder+"/"):
		c.Add(at, "PAN-OS would not read %s; move it into config, content, license, plugins or software", shown)
	case file.target() == initConfig:
		c.Add(at, "%s is made from bootstrap_options; move its lines there, and remove it", shown)
	case file.isTemplate() && slices.ContainsFunc(all, func(other bootstrapFile) bool { return other.name == file.target() }):
		c.Add(at, "%s would overwrite %s; remove one of them", shown, file.target())
	}
	for _, used := range file.placeholders {
		_, known := values[used.name]
		switch {
		case known, len(c.List) > problem.Enough:
		case used.name == "":
			c.Add(at, "%s:%d: a ${ is not followed by a name and a }; write ${NAME}, or $${ for the two signs themselves", shown, used.line)
		default:
			c.Add(at, "%s:%d: there is no value %q; %s", shown, used.line, used.name, problem.Suggest(used.name, slices.Sorted(maps.Keys(values))))
		}
	}
}
