package vmseries

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/internal/bootfiles"
	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/escape"
)

// A Bootstrap describes the files that a firewall boots from. They go into a folder of the bucket that
// has the firewall's name, with a config/init-cfg.txt that is made from its bootstrap options.
type Bootstrap struct {
	// Bucket is the bucket's name, which must be unique in all of Google Cloud. A hub makes the bucket, as
	// bucket/NAME, and lets the firewall's service account read it. It is required.
	Bucket string `yaml:"bucket"`

	// Location is where a hub makes the bucket, such as EU. Without it that is the hub's region, or else the firewall's.
	Location string `yaml:"location"`

	// Files is a folder of text files, such as config/bootstrap.xml, relative to the config file, or in Go to the
	// working directory. Terraform reads them, so they stand in no synthesized file. One whose name ends in .tmpl
	// loses that ending and has each ${NAME} filled in, as text if it is XML; $${ gives ${.
	// Without it there is only init-cfg.txt.
	Files string `yaml:"files"`

	// Values are what templates may name, and may be secrets. Without them a template has only private_ips.I
	// for each interface, and in a hub load_balancers.KEY and gateways.SUBNETWORK.
	Values map[string]string `yaml:"values" standpat:"secret"`

	// Import has a hub take over a bucket that exists. Without it the bucket is created.
	Import *struct{} `yaml:"import"`
}

const initConfig = "config/init-cfg.txt"

// PAN-OS does not bootstrap unless it finds all of these, if only empty.
var requiredFolders = []string{"config/", "content/", "license/", "software/"}

// bootOptions returns the bootstrap options, with the one that leads to the files.
func (p Props) bootOptions() map[string]string {
	if p.Bootstrap == nil {
		return p.BootstrapOptions
	}
	options := map[string]string{panos.Bucket: p.Bootstrap.Bucket + "/" + p.Name + "/"}
	maps.Copy(options, p.BootstrapOptions)
	return options
}

// templateValues returns all that a template may name.
func (p Props) templateValues(key string) map[string]string {
	values := map[string]string{}
	for i := range p.NetworkInterfaces {
		ip, _ := p.privateIP(i)
		if ip == "" && p.Module == nil { // the module waits for the files, so they cannot wait for its addresses
			ip = token.Expression(string(ipAddress(key, slot{i, privateIPv4}, false).Dot("address")))
		}
		if ip != "" {
			values[fmt.Sprint("private_ips.", i)] = ip
		}
	}
	maps.Copy(values, p.Bootstrap.Values)
	return values
}

func filesLocal(key string) string { return "bootstrap_files_" + key }

// emitFiles uploads the bootstrap files, and has the VM wait for them.
func (f *Firewall) emitFiles(s *emit.Scope) error {
	p, key := f.props, s.Object.Key
	if p.Bootstrap == nil {
		return nil
	}
	contents, err := p.fileContents(s)
	if err != nil {
		return err
	}
	paths := map[string]any{}
	for name := range contents {
		paths[name] = emit.Text(p.Name + "/" + name)
	}
	var dependsOn []string
	if len(p.Dependencies) > 0 { // the bucket is among them
		dependsOn = []string{string(s.Local("bootstrap_dependencies_"+key, p.Dependencies))}
	}
	files := s.Resource(emit.Resource{
		ID: "files", Type: address.TypeFile, Name: s.Object.Name(), ForEach: paths, DependsOn: dependsOn,
		Attributes: emit.Block{
			"bucket":       p.Bootstrap.Bucket,
			"name":         emit.Expr("each.value"),
			"content":      s.Local(filesLocal(key), contents) + "[each.key]",
			"content_type": "text/plain; charset=utf-8", // one that Google guessed could change, which replaces the file
		},
	})
	uploaded := token.Expression(fmt.Sprintf(`join(" ", values(%s)[*].id)`, files.Address()))
	f.props.Dependencies = append(slices.Clip(p.Dependencies), uploaded)
	s.Intent.Version = intent.HubVersion
	return nil
}

// fileContents returns what goes into the firewall's folder, by path.
func (p Props) fileContents(s *emit.Scope) (map[string]any, error) {
	contents := map[string]any{initConfig: p.initConfig(s)}
	for _, folder := range requiredFolders {
		contents[folder] = " " // the provider uploads nothing that is empty
	}
	if p.Bootstrap.Files == "" {
		return contents, nil
	}
	files, err := bootfiles.List(p.Bootstrap.Files)
	if err != nil {
		return nil, err
	}
	folder, err := s.PathTo(p.Bootstrap.Files)
	if err != nil {
		return nil, err
	}
	values := p.templateValues(s.Object.Key)
	for i, file := range files {
		// A checkout on Windows gives the same files as any other.
		text := emit.Expr(fmt.Sprintf(`replace(trimprefix(file(%s), "\ufeff"), "\r\n", "\n")`, escape.HCL(path.Join(folder, file.Name))))
		if file.IsTemplate() {
			uses, err := file.Uses()
			if err != nil {
				return nil, err
			}
			// A template gets only the values that it names. Any other that is secret or unknown would make the file so too.
			named := map[string]string{}
			for _, use := range uses {
				named[use.Name] = values[use.Name]
			}
			text = fillIn(text, s.Local(fmt.Sprintf("bootstrap_values_%d_%s", i, s.Object.Key), named), file.IsXML())
		}
		contents[file.Target()] = text
	}
	return contents, nil
}

// initConfig returns the options as KEY=VALUE lines. A secret may end in a line break, which is dropped.
func (p Props) initConfig(s *emit.Scope) emit.Expr {
	options := map[string]string{"type": "dhcp-client"} // PAN-OS skips a file that has no type
	maps.Copy(options, p.BootstrapOptions)
	delete(options, panos.SSHKeys)
	return emit.Expr(fmt.Sprintf(`join("", [for key, value in %s : format("%%s=%%s\n", key, replace(value, "/[\r\n]/", ""))])`,
		s.Local("bootstrap_options_"+s.Object.Key, options)))
}

// fillIn has Terraform cut a template into placeholders and the text between them, and look each piece
// up. So nothing in a value is read again, and nothing in the file is an expression, as it would be
// for templatefile.
func fillIn(template, values emit.Expr, asXML bool) emit.Expr {
	value := "value"
	if asXML {
		for pair := range slices.Chunk([]string{"&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;"}, 2) {
			value = fmt.Sprintf("replace(%s, %s, %s)", value, escape.HCL(pair[0]), escape.HCL(pair[1]))
		}
	}
	pieces := fmt.Sprintf(`merge({for name, value in %s : join("", [%s, name, %s]) => %s}, {%s = %[2]s})`,
		values, escape.HCL("${"), escape.HCL("}"), value, escape.HCL("$${"))
	pattern := strings.Join([]string{bootfiles.Placeholder.String(), `[^$]+`, `\$`}, "|")
	return emit.Expr(fmt.Sprintf(`join("", flatten([for filled in [%s] : [for piece in regexall(%s, %s) : lookup(filled, piece, piece)]]))`,
		pieces, escape.HCL(pattern), template))
}

// filesRecord returns the field of a VM's record that holds the digest of its files, after a comma, or "" if it has no files.
func (p Props) filesRecord(s *emit.Scope) string {
	if p.Bootstrap == nil {
		return ""
	}
	return ", files = " + intent.FilesDigestExpression("local."+filesLocal(s.Object.Key))
}
