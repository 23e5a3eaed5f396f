package tf

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const variablePrefix = "TF_VAR_"

// Secret returns the value of a config's secret. An empty one counts as none.
func (t Tool) Secret(name string) (string, error) {
	value, _ := t.Getenv(variablePrefix + name)
	if value == "" {
		return "", fmt.Errorf("the secret %s has no value; set %s%[1]s", name, variablePrefix)
	}
	return value, nil
}

// Hide keeps a secret that is no variable of the stack out of all output.
func (d *Dir) Hide(secret string) { d.secrets.add(secret) }

// For returns t with only those TF_VAR_ variables that the stack in a folder declares. If the folder has no stack, none is kept.
func (t Tool) For(stack string) Tool {
	config, _ := readConfig(stack) // Terraform reports what cannot be read
	return t.withDeclaredVariables(stack, config)
}

// withDeclaredVariables returns t without the TF_VAR_ variables that a stack does not declare. So a secret
// that only standpat reads, or that is another stack's, reaches neither Terraform nor a provider.
func (t Tool) withDeclaredVariables(stack string, config Block) Tool {
	handWritten := otherFiles(stack)
	t.Env = slices.DeleteFunc(slices.Clone(t.Env), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		name, isVariable := strings.CutPrefix(name, variablePrefix)
		_, declared := config.At("variable")[name]
		declared = declared || bytes.Contains(handWritten, []byte(name)) // those files are not parsed, so any mention counts
		return isVariable && !declared
	})
	return t
}

// otherFiles returns the text of the Terraform files that a program has put beside a synthesized stack.
func otherFiles(stack string) (text []byte) {
	entries, _ := os.ReadDir(stack) // Terraform reports what cannot be read
	for _, entry := range entries {
		if name := entry.Name(); name != ConfigFile && filepath.Ext(strings.TrimSuffix(name, ".json")) == ".tf" {
			content, _ := os.ReadFile(filepath.Join(stack, name))
			text = append(text, content...)
		}
	}
	return text
}
