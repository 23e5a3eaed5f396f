package vmseries

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/bootfiles"
	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/model/sensitive"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

var (
	bucketName   = regexp.MustCompile(`^[a-z][-a-z0-9]+[a-z0-9]$`)
	valueName    = regexp.MustCompile(`^[\w.-]+$`)
	passwordHash = regexp.MustCompile(`^\$[156]\$[^$]+\$`)
)

// exactNames has the files that PAN-OS finds only under their exact names. A file whose name starts with
// the key, such as config/bootstrap.XML, was probably meant to be that one.
var exactNames = map[string]string{"config/bootstrap": "config/bootstrap.xml", "license/authcode": "license/authcodes"}

func (c *checker) bootstrapFiles() {
	b, at := c.Bootstrap, problem.At("bootstrap")
	if b == nil {
		return
	}
	c.bucket(at.At("bucket"), b.Bucket)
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
	files, err := bootfiles.List(b.Files)
	c.Nest(at.At("files"), err)
	if err == nil && len(files) == 0 {
		c.Add(at.At("files"), "%s has no files; put one such as config/bootstrap.xml there, or remove the key", b.Files)
	}
	values := c.templateValues("")
	for _, file := range files {
		c.Nest(at.At("files"), checkFileName(file, files))
		uses, err := file.Uses()
		c.Nest(at.At("files"), err)
		if file.IsTemplate() {
			c.placeholders(uses, values)
		}
	}
}

func (c *checker) bucket(at problem.Path, name string) {
	switch {
	case name == "":
		c.Add(at, "bootstrap files need a bucket; give a name that nobody else in Google Cloud has")
	case !bucketName.MatchString(name) || len(name) > maxName:
		c.Add(at, "%q cannot name the bucket; use 3 to %d lower-case letters, digits and -, with a letter first and no - last", name, maxName)
	case strings.HasPrefix(name, "goog") || strings.Contains(name, "google"):
		c.Add(at, "Google keeps bucket names such as %q for itself; choose one without goog", name)
	}
	if _, set := c.BootstrapOptions[panos.Bucket]; set {
		c.Add(problem.At("bootstrap_options", panos.Bucket), "bootstrap.bucket sets this key; keep one or the other")
	}
	if _, set := c.Metadata[panos.Bucket]; set {
		c.Add(problem.At("metadata", panos.Bucket), "bootstrap.bucket sets this key; keep one or the other")
	}
}

// checkFileName refuses a file that PAN-OS would silently skip as it boots, or that would clash with another.
func checkFileName(file bootfiles.File, all []bootfiles.File) error {
	folder, _, inFolder := strings.Cut(file.Name, "/")
	isRead := inFolder && (folder == "plugins" || slices.Contains(requiredFolders, folder+"/"))
	switch {
	case !isRead:
		return fmt.Errorf("PAN-OS would not read %s; move it into config, content, license, plugins or software", file.Path)
	case file.Target() == initConfig:
		return fmt.Errorf("%s is made from bootstrap_options; move its lines there, and remove it", file.Path)
	case file.IsTemplate() && slices.ContainsFunc(all, func(other bootfiles.File) bool { return other.Name == file.Target() }):
		return fmt.Errorf("%s would overwrite %s; remove one of them", file.Path, file.Target())
	}
	for start, exact := range exactNames {
		missing := !slices.ContainsFunc(all, func(other bootfiles.File) bool { return other.Target() == exact })
		if missing && strings.HasPrefix(strings.ToLower(file.Name), start) {
			return fmt.Errorf("PAN-OS would not read %s; name it %s, or %[2]s.tmpl if it is a template", file.Path, exact)
		}
	}
	return nil
}

func (c *checker) placeholders(uses []bootfiles.Use, values map[string]string) {
	for _, use := range uses {
		if _, known := values[use.Name]; known || len(c.List) > problem.Enough {
			continue
		}
		message := "this ${ is not followed by a name and a }; write ${NAME}, or $${ for the two signs themselves"
		if use.Name != "" {
			message = fmt.Sprintf("bootstrap.values has no %q; add it there, or %s", use.Name, problem.Suggest(use.Name, slices.Sorted(maps.Keys(values))))
		}
		c.List = append(c.List, problem.Problem{Place: use.Place, Message: message})
	}
}

// warnOfBootstrapFiles never quotes a value or a file, which may hold a secret.
func (p Props) warnOfBootstrapFiles(found *problem.List) {
	if p.Bootstrap == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.Bootstrap.Values)) {
		value := p.Bootstrap.Values[name]
		fromHub := strings.Contains(name, ".")
		if !fromHub && token.Known(value) && (sensitive.Secret(name, value) || passwordHash.MatchString(value)) {
			found.Add(problem.At("bootstrap", "values", name), "%s looks like a secret and is written in clear, so it would stand in the synthesized stack; %s", name, useSecret)
		}
	}
	if p.Bootstrap.Files == "" {
		return
	}
	files, _ := bootfiles.List(p.Bootstrap.Files) // Validate reports the errors
	values := p.templateValues("")
	for _, file := range files {
		if file.IsXML() {
			if at, malformed := file.MalformedAt(); malformed {
				*found = append(*found, problem.Problem{Place: at, Message: "the XML is not well-formed here, so PAN-OS would boot without it; mend it, or export it again"})
			}
		}
		if file.IsTemplate() {
			continue
		}
		uses, _ := file.Uses()
		if i := slices.IndexFunc(uses, func(use bootfiles.Use) bool { return values[use.Name] != "" }); i >= 0 {
			*found = append(*found, problem.Problem{Place: uses[i].Place,
				Message: fmt.Sprintf("${%s} is not filled in, as this file is no template; end its name in .tmpl", uses[i].Name)})
		}
	}
}
