package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/problem"
)

// OneFlow is the oneflow section of a config.
type OneFlow struct {
	// Version is that of OpenNebula, such as "6.10" or "7.0". It picks the dialect that is sent;
	// the config has the names of 7.x either way. It is required.
	Version oneflow.Version `yaml:"version"`

	// Templates has the service templates, by key. Without it there are none.
	Templates map[string]Template `yaml:"templates"`

	// Services has the running services, by key. Without it there are none.
	Services map[string]Service `yaml:"services"`
}

// A Template is a OneFlow service template. Once loaded, its props have the version and the body.
type Template struct {
	oneflow.TemplateProps `yaml:",inline"`

	// BodyFile names an existing template's JSON, in either dialect, relative to this file. Of the
	// body's keys only name may stand beside it. Without it the body is written here.
	BodyFile string `yaml:"body_file"`
}

// A Service is a OneFlow service. Once loaded, its props have the version and the suffix.
type Service struct {
	oneflow.ServiceProps `yaml:",inline"`

	// TemplateKey is the key of the template that the service starts from. Without it template_id is required.
	TemplateKey string `yaml:"template"`

	// Redeploy is a name suffix. A new value replaces the service with one that starts from the
	// current template. Without it the service has its plain name.
	Redeploy string `yaml:"redeploy"`
}

func (o *OneFlow) check(at document.Value) {
	// A bad version is reported once, and the rest is checked against the dialect that can say most.
	version := o.Version
	if err := version.Validate(); err != nil {
		at.Get("version").Report(err)
		version = oneflow.V7
	}

	// Templates and services share one sequence of IDs.
	imported := map[string]address.Object{}
	importOnce := func(at document.Value, object address.Object, id string) {
		if first, ok := imported[id]; ok && id != "" {
			at.Get("import", "id").Errorf("%s imports the ID %s too, and a redeploy or removal of one would delete the other; correct one", first, id)
			return
		}
		imported[id] = object
	}

	var withoutBody []string
	for _, key := range slices.Sorted(maps.Keys(o.Templates)) {
		template, at := o.Templates[key], at.Get("templates", key)
		at.Report(address.Template.Named(key).Validate())
		if template.Version = version; !template.check(at) {
			withoutBody = append(withoutBody, key)
		}
		o.Templates[key] = template
		if template.Import != nil {
			importOnce(at, address.Template.Named(key), template.Import.ID)
		}
	}

	for _, key := range at.Get("services").Keys() {
		if !at.Get("templates", o.Services[key].TemplateKey).Share(1) {
			return
		}
	}
	for _, key := range slices.Sorted(maps.Keys(o.Services)) {
		if at.Enough() {
			return
		}
		service, at := o.Services[key], at.Get("services", key)
		service.Version, service.Lifecycle.Redeploy = version, service.Redeploy
		o.Services[key] = service
		if service.Import != nil {
			importOnce(at, address.Service.Named(key), service.Import.ID)
		}

		props := service.ServiceProps
		if err := address.Service.Named(key).Validate(); err != nil {
			at.Report(err)
		} else {
			props.Name = cmp.Or(props.Name, key)
		}
		template, found := o.Templates[service.TemplateKey]
		switch {
		case service.TemplateKey == "":
			at.Report(props.Validate())
		case found && !slices.Contains(withoutBody, service.TemplateKey):
			at.Report(props.ValidateFor(template.TemplateProps))
		default:
			if !found {
				at.Get("template").Errorf("there is no template %q; %s", service.TemplateKey,
					problem.Suggest(service.TemplateKey, slices.Collect(maps.Keys(o.Templates))))
			}
			// Check what can be checked without a body.
			props.TemplateID, props.Version = "0", oneflow.V7
			at.Report(props.Validate())
		}
		template.Version = version // even if there is no template
		at.Warn(props.WarningsFor(template.TemplateProps)...)
	}
}

// check loads the body if it is in a file, and reports whether there is one to check services against.
func (t *Template) check(at document.Value) (hasBody bool) {
	if t.BodyFile == "" {
		if !at.Get("roles").Exists() {
			at.Errorf("a template needs roles; list them, or name existing JSON as body_file")
		}
		at.Report(t.Validate())
		at.Warn(t.Warnings()...)
		return at.Get("roles").Exists()
	}

	var keysInFile []any
	for _, field := range document.Fields(reflect.TypeFor[oneflow.Body]()) {
		switch written := at.Get(field.Key); {
		case !written.Exists():
			keysInFile = append(keysInFile, field.Key)
		case field.Key != "name":
			written.Errorf("body_file gives the whole body, so %s would be lost; move it into that file", field.Key)
		}
	}
	file := bodyFile{name: at.Get("body_file").Resolve(t.BodyFile)}
	body, err := file.read()
	body.Name = cmp.Or(t.Name, body.Name)
	t.Body = body

	inFile := func(p problem.Problem) bool { return len(p.Path) > 0 && slices.Contains(keysInFile, p.Path[0]) }
	at.Report(file.locateProblems(func(problem.Problem) bool { return true }, err))
	at.Report(file.locateProblems(inFile, t.Validate()))
	at.Warn(file.locateProblems(inFile, t.Warnings()...))
	return err == nil
}
