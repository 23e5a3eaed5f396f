package oneflow

import (
	"fmt"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file says what a plan lists of a template or a service that it creates or deletes.

func listTemplate(l guard.Listing) {
	template := l.Part(address.TypeTemplate)
	listDocument(l, template)
	body := template.Document("template").At("TEMPLATE", "BODY")
	if converted, dialect := inDialect7(body); dialect != "" {
		body = converted
	}
	if body.Hidden() || !body.Known() {
		l.Add("body", body.String())
		return
	}
	for _, role := range rolesIn(body) {
		listRole(l, role, role.At("cardinality"))
	}
	for _, declared := range []string{"networks", "user_inputs"} {
		var names []string
		for _, name := range body.At(declared).Steps() {
			names = append(names, fmt.Sprint(name))
		}
		l.Add(declared, names...)
	}
}

func (j *judge) listService(l guard.Listing) {
	listDocument(l, l.Part(address.TypeService))
	wanted := j.Intent.Services[l.Report.Object.Key]
	content := j.Plan.Value(readable(wanted.Content).Data)
	if l.Lost {
		record, _ := recordOf(l.Main())
		content = j.Plan.Value(readable(record.Content).Data)
		listVMs(l)
	} else {
		listStart(l, wanted, content)
	}

	for _, holder := range []tfplan.Value{content, content.At("request")} {
		for _, d := range tfplan.Differences("networks", tfplan.Value{}, holder.At("networks_values")) {
			l.Add(d.Path, d.After.String())
		}
		j.listInputs(l, "", holder, content)
	}
	for _, role := range rolesIn(content) {
		j.listInputs(l, " of role "+role.At("name").String(), role, content)
	}
}

// listDocument lists what templates and services both have. Permissions that nobody set are the server's to choose.
func listDocument(l guard.Listing, document tfplan.Value) {
	l.AddAttributes(document, "name")
	if document.At("permissions").Known() {
		l.AddAttributes(document, "permissions")
	}
}

// listStart lists what a new service starts from.
func listStart(l guard.Listing, wanted intent.Service, content tfplan.Value) {
	if wanted.Template != "" {
		l.Add("template", address.Template.Named(wanted.Template).String())
	} else {
		l.AddAttributes(l.Part(address.TypeService), "template_id")
	}
	for _, role := range rolesIn(content) {
		size := role.At("cardinality")
		if scale, kept := wanted.Scale[role.At("name").Text()]; kept {
			size = tfplan.Value{Data: fmt.Sprint(scale)}
		}
		listRole(l, role, size)
	}
}

// listVMs lists what runs, in every copy of a service.
func listVMs(l guard.Listing) {
	for _, r := range l.All(address.TypeService) {
		for _, role := range refreshed(r).roles {
			clauses := []string{prose.Count(len(role.vms), "VM")}
			for _, id := range role.vms {
				clauses = append(clauses, fmt.Sprint("ID ", id))
			}
			l.Add("role "+role.name, clauses...)
		}
	}
}

func listRole(l guard.Listing, role, size tfplan.Value) {
	clauses := []string{guard.Clause("cardinality", size), guard.Clause("VM template", role.At("template_id")), guard.Clause("after", role.At("parents"))}
	if !role.At("elasticity_policies").Empty() || !role.At("scheduled_policies").Empty() {
		clauses = append(clauses, "resized by its policies")
	}
	l.Add("role "+role.At("name").String(), clauses...)
}

// listInputs lists the inputs of a service or of one of its roles.
func (j *judge) listInputs(l guard.Listing, of string, holder, content tfplan.Value) {
	// A plan hides all inputs together. Here each is shown if it is declared, and not as a password.
	inputs := j.Plan.Value(holder.At("user_inputs_values").Data)
	for _, step := range inputs.Steps() {
		name, value := fmt.Sprint(step), tfplan.Hidden
		if mayShowInput(name, content) {
			value = inputs.At(step).String()
		}
		l.Add("input "+name+of, value)
	}
}
