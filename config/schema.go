package config

import _ "embed"

//go:generate go test -run TestSchemaIsCurrent -update
//go:embed schema.json
var schema string

// Schema returns the JSON Schema of a config file, for editors. It requires no key, since a file may
// get any of them from one that it extends; [Load] is the judge of a config.
func Schema() []byte { return []byte(schema) }
