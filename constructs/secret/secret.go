// Package secret keeps passwords and keys out of synthesized files.
//
// Terraform still writes their values to state and to saved plans, so protect those.
package secret

import "github.com/standpat/standpat/internal/model/token"

// Variable returns a string that stands for the sensitive Terraform variable name, which the
// stack then declares. Give it to a prop that says it may be a secret, alone or inside other text,
// and set TF_VAR_name when you deploy.
func Variable(name string) string { return token.Secret(name) }
