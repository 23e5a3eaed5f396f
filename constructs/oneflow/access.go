package oneflow

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// Access says who owns a template or a service, and who else may use it. It changes in place.
type Access struct {
	// Owner is a user's name or ID. Without it the owner is left alone, and at first is the user who deploys.
	Owner string `yaml:"owner"`

	// Group is a group's name or ID. To change it later, give the ID. Without it the group is left
	// alone, and at first is that of the user who deploys.
	Group string `yaml:"group"`

	// Permissions has a digit each for owner, group and others: 4 to use, 2 to manage and 1 to
	// administer, as in 640. Without it they are left alone, and at first follow the user's umask.
	Permissions string `yaml:"permissions"`
}

var permissions = regexp.MustCompile(`^[0-7]{3}$`)

func (a Access) check() error {
	var problems problem.List
	switch {
	case a.Permissions == "" || !token.Known(a.Permissions):
	case !permissions.MatchString(a.Permissions):
		problems.Add(problem.At("permissions"), "%q is not three digits from 0 to 7; write one each for owner, group and others, such as 640", a.Permissions)
	case a.Permissions[0] == '0':
		problems.Add(problem.At("permissions"), "the provider drops a leading 0 and would set other permissions than %s; give the owner at least 4", a.Permissions)
	}
	return problems.Err()
}

// isID takes a reference for an ID, since that is what other resources give.
func isID(nameOrID string) bool { return checkID(nameOrID) == nil }

// numeric returns an ID as an attribute of type number takes it.
func numeric(text string) any {
	if number, err := strconv.Atoi(text); err == nil {
		return number
	}
	return text
}

// addTo sets a resource's attributes.
func (a Access) addTo(r *emit.Resource, declare local) {
	// An owner or a group is one thing to the user, whichever attribute ends up carrying it.
	for _, twins := range [][2]string{{"uid", "uname"}, {"gid", "gname"}} {
		if ignored := r.Lifecycle.IgnoreChanges; slices.Contains(ignored, twins[0]) || slices.Contains(ignored, twins[1]) {
			r.Lifecycle.IgnoreChanges = sortedSet(ignored, twins[:])
		}
	}
	r.Attributes["permissions"] = a.Permissions
	if isID(a.Owner) {
		r.Attributes["uid"] = numeric(a.Owner)
	} else {
		r.Attributes["uname"] = a.Owner
	}
	if isID(a.Group) {
		r.Attributes["gid"] = numeric(a.Group)
		return
	}
	r.Attributes["gname"] = a.Group
	if a.Group == "" || slices.Contains(r.Lifecycle.IgnoreChanges, "gname") {
		return
	}
	// The provider crashes when gname changes. It is not shown the change, and the plan is refused.
	r.Lifecycle.IgnoreChanges = append(r.Lifecycle.IgnoreChanges, "gname")
	r.Lifecycle.Postconditions = append(r.Lifecycle.Postconditions, emit.Condition{
		Test: "self.gname == " + declare("group", a.Group),
		Message: fmt.Sprintf("%s.%s is in another group than the configured one, and the provider cannot move it by name. "+
			"Give the group's ID as group instead, which onegroup list shows.", r.Type, r.Name),
	})
}

const (
	maxName = 128

	// OneFlow puts a new name into XML unescaped. The core daemon refuses more in a rename.
	neverInName   = "&<"
	neverInRename = `&|:\";/'#{}$<>`
)

// checkName reports why OpenNebula would refuse name. The provider renames whatever it creates
// with a name attribute, and a template's rename fails silently.
func checkName(name string, renamed bool) error {
	forbidden := neverInName
	if renamed {
		forbidden = neverInRename
	}
	switch at := strings.IndexAny(name, forbidden); {
	case token.HasSecret(name):
		return errors.New("a name cannot be a secret; write it out")
	case token.HasReference(name):
	case len(name) > maxName:
		return fmt.Errorf("OpenNebula allows %d bytes in a name and this one has %d; shorten it", maxName, len(name))
	case at >= 0:
		return fmt.Errorf("OpenNebula refuses the name %q for its %c; use none of %s", name, name[at], forbidden)
	case strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("OpenNebula refuses the name %q; use no tab, line break or other control character", name)
	}
	return nil
}
