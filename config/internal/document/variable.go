package document

import "github.com/standpat/standpat/internal/model/token"

// isVariable reports whether n is {secret: NAME} or {var: NAME}.
func (n *node) isVariable() bool {
	return n.isSecret() || len(n.entries) == 1 && n.entries[0].key == "var"
}

func (n *node) isSecret() bool { return len(n.entries) == 1 && n.entries[0].key == "secret" }

// variable returns the token of {secret: NAME} or {var: NAME}.
func (v Value) variable(field Field) (text string, ok bool) {
	name, what, tokenOf := v.node.entries[0].value.text, "var", token.Variable
	if v.node.isSecret() {
		what, tokenOf = "secret", token.Secret
	}
	first := v.diagnostics.variables[name]
	switch {
	case !field.Secret:
		v.misfit("this cannot be a %s, as it is needed before Terraform runs or stands in what Terraform prints; write the value itself", what)
	case token.CheckSecretName(name) != nil:
		v.misfit("a %s is named after its Terraform variable; start with a letter, use letters, digits, _ and -, and avoid Terraform's own words", what)
	case first != nil && first.isSecret() != v.node.isSecret():
		v.misfit("this name stands for both a secret and a var, which is shown, here and at %s; make both secrets, or rename one", first.at)
	default:
		if v.diagnostics.variables == nil {
			v.diagnostics.variables = map[string]*node{}
		}
		v.diagnostics.variables[name] = v.node
		return tokenOf(name), true
	}
	return "", false
}
