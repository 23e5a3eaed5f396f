package adopt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/sensitive"
	"github.com/standpat/standpat/internal/model/token"
)

// A secret is a Terraform variable that stands for a live value.
type secret struct {
	variable string
	source   string // where the old state has the value

	key, value string
}

var notInName = regexp.MustCompile(`\W+`)

// SecretFor returns the string that stands for value. Objects that have one value under one key
// share a variable. Its name has no -, so that a shell can set it.
func (a *Adoption) SecretFor(owner, key, value, source string) string {
	if i := slices.IndexFunc(a.secrets, func(s secret) bool { return s.key == key && s.value == value }); i >= 0 {
		return token.Secret(a.secrets[i].variable)
	}
	free := func(name string) bool {
		return token.CheckSecretName(name) == nil && !slices.ContainsFunc(a.secrets, func(s secret) bool { return s.variable == name })
	}
	name := strings.ToLower(notInName.ReplaceAllString(key, "_"))
	for n, stem := 1, name; !free(name); n++ {
		name = notInName.ReplaceAllString(owner, "_") + "_" + stem
		if n > 1 {
			name = fmt.Sprintf("secret_%d_%s", n, name)
		}
	}
	a.secrets = append(a.secrets, secret{variable: name, source: source, key: key, value: value})
	return token.Secret(name)
}

// MustHide reports whether value looks like a secret, or repeats one that was found elsewhere.
func (a *Adoption) MustHide(key, value string) bool {
	const minLength = 6 // a shorter value turns up by chance
	return sensitive.Secret(key, value) ||
		slices.ContainsFunc(a.known, func(s secret) bool { return len(s.value) >= minLength && strings.Contains(value, s.value) })
}
