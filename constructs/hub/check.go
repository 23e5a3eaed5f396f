package hub

import (
	"regexp"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// Validate reports every fault that shows without Terraform or Node, the firewalls' own too. The path of
// one of those starts with "firewalls" and the key.
func (p Props) Validate() error { return layOut(p).check() }

// Warnings reports what is unwise in props that are valid, with paths as [Props.Validate] has them.
func (p Props) Warnings() []error {
	l := layOut(p)
	if l.checkFileSizes() != nil {
		return nil
	}
	l.warn()
	for key, f := range inOrder(l.firewalls) {
		for _, warning := range l.connect(f).Warnings() {
			l.warnings.Nest(problem.At("firewalls", key), warning)
		}
	}
	return l.warningsUnder(nil)
}

func (l *layout) warningsUnder(at problem.Path) (warnings []error) {
	for _, warning := range l.warnings {
		if len(warning.Path) >= len(at) && slices.Equal(warning.Path[:len(at)], at) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

type checker struct {
	*layout
	errors problem.List
	taken  map[claim]problem.Path
	used   map[*subnetwork]int // how many addresses are reserved in each
}

// A claim is a value, such as a name or an address, that only one thing may have within a project, a region or a subnetwork.
type claim struct{ what, value, within string }

func (l *layout) check() error {
	if err := l.checkFileSizes(); err != nil {
		return err // before any of them is read
	}
	c := &checker{layout: l, taken: map[claim]problem.Path{}, used: map[*subnetwork]int{}}
	for _, n := range inOrder(l.networks) {
		if len(c.errors) > problem.Enough {
			return c.errors
		}
		c.network(n)
	}
	for _, a := range inOrder(l.accounts) {
		c.account(a)
	}
	c.allFirewalls()
	c.upgrades()
	for _, b := range inOrder(l.balancers) {
		c.balancer(b)
	}
	for _, n := range inOrder(l.networks) {
		for key, route := range inOrder(n.Routes) {
			c.route(n, key, route)
		}
	}
	for _, s := range inOrder(l.subnetworks) {
		c.room(s)
	}
	return c.errors.Err()
}

const maxName = 63

var (
	plainName  = regexp.MustCompile(`^[a-z]([-a-z0-9]*[a-z0-9])?$`)
	regionName = regexp.MustCompile(`^[a-z]+(-[a-z]+)+\d+$`)
	projectID  = regexp.MustCompile(`^([-a-z0-9.]+:)?[a-z][-a-z0-9]*$`)
	roleName   = regexp.MustCompile(`^((projects|organizations)/[^/\s]+/)?roles/[\w.]+$`)
)

func isName(text string) bool { return plainName.MatchString(text) && len(text) <= maxName }

// name reports whether Google takes a name, and adds an error at the path if it does not.
func (c *checker) name(at problem.Path, name string) bool {
	switch {
	case !plainName.MatchString(name):
		c.errors.Add(at, "%q cannot be a name in Google Cloud; use lower-case letters, digits and -, with a letter first and no - last", name)
	case len(name) > maxName:
		c.errors.Add(at, "the name %q has %d characters and Google Cloud allows %d; shorten the keys or names that it is made from", name, len(name), maxName)
	}
	return isName(name)
}

// object checks an object's key and its name, and reports whether other names can be made from them.
func (c *checker) object(at problem.Path, object address.Object, name string) bool {
	err := object.Validate()
	c.errors.Nest(at, err)
	return err == nil && c.name(at.At("name"), name)
}

func (c *checker) project(at problem.Path, project string) {
	switch {
	case project == "":
		c.errors.Add(at.At("project"), "this needs a project; set it here or for the whole hub")
	case token.HasSecret(project) || token.Known(project) && !projectID.MatchString(project):
		c.errors.Add(at.At("project"), "this is not a project's ID; use the ID, such as acme-net, and not the number or the display name")
	}
}

func (c *checker) claim(at problem.Path, wanted claim) {
	if first, taken := c.taken[wanted]; taken {
		c.errors.Add(at, "the %s %s is also that of %s; give each its own", wanted.what, wanted.value, first)
		return
	}
	c.taken[wanted] = at
}

// choice checks that a value is one of the choices, or is left out.
func choice[T ~string](c *checker, at problem.Path, value T, choices ...T) {
	if value == "" || slices.Contains(choices, value) {
		return
	}
	known := make([]string, len(choices))
	for i, choice := range choices {
		known[i] = string(choice)
	}
	c.errors.Add(at, "%q is not a choice; %s", value, problem.Suggest(string(value), known))
}

func (c *checker) tagsAndPriority(at problem.Path, tagsKey string, tags []string, priority *int) {
	if tags != nil && len(tags) == 0 {
		c.errors.Add(at.At(tagsKey), "an empty list would cover every VM; list a tag, or remove the key")
	}
	for i, tag := range tags {
		c.name(at.At(tagsKey, i), tag)
	}
	if priority != nil && (*priority < 0 || *priority > 65535) {
		c.errors.Add(at.At("priority"), "%d is not a priority; use one from 0 to 65535", *priority)
	}
}

func (c *checker) account(a *account) {
	at := problem.At("service_accounts", a.object.Key)
	if c.object(at, a.object, a.Name) && (len(a.Name) < 6 || len(a.Name) > 30) {
		c.errors.Add(at.At("name"), "%q has %d characters and a service account's name needs 6 to 30; change the key, or set name", a.Name, len(a.Name))
	}
	c.project(at, a.Project)
	c.claim(at, claim{"name", a.Name, "accounts of " + a.Project})
	for i, role := range a.Roles {
		if !roleName.MatchString(role) {
			c.errors.Add(at.At("roles", i), "%q is not a role; write one such as roles/logging.logWriter", role)
		}
	}
}
