// Package batch hands CDKTF many things in one trip to Node, as JSON text. Through the generated
// bindings a resource takes five trips, and jsii converts each value in it on both sides.
//
// The folder package is a jsii module that is written by hand: index.js is the code, and .jsii declares
// its methods. Like any call through jsii, these functions panic on an error.
package batch

import (
	"archive/tar"
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"sync"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go/runtime"
	"github.com/hashicorp/terraform-cdk-go/cdktf"
)

// Nodes are to become children of one construct, where Aspects and overrides reach them.
// Their values are in Terraform's JSON syntax, and may hold CDKTF's string tokens.
type Nodes struct {
	Resources []Resource `json:"resources,omitempty"`
	Outputs   []Output   `json:"outputs,omitempty"`
}

// A Resource becomes a [cdktf.TerraformResource].
type Resource struct {
	ID         string         `json:"id"`
	Type       string         `json:"type"`
	Name       string         `json:"name"`
	Attributes map[string]any `json:"attributes"`
	Overrides  map[string]any `json:"overrides,omitempty"`
	DependsOn  []string       `json:"dependsOn,omitempty"`
}

// An Output becomes a [cdktf.TerraformOutput].
type Output struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Value any    `json:"value"`
}

// Flush adds the nodes to scope, and empties n.
func (n *Nodes) Flush(scope constructs.Construct) {
	if nodes := *n; len(nodes.Resources)+len(nodes.Outputs) > 0 {
		*n = Nodes{}
		call("add", scope, nodes)
	}
}

// SetPlain gives a stack all its blocks of some types, such as resource. They must hold no token, as
// CDKTF writes them without looking for any. The first call for a stack must come before it is synthesized.
func SetPlain(stack cdktf.TerraformStack, blocksByType map[string]any) {
	call("setPlain", stack, blocksByType)
}

func call(method string, target constructs.Construct, payload any) {
	text, err := json.Marshal(payload)
	if err != nil {
		panic(err)
	}
	runtime.Load("standpat", "1.0.0", archive()) // after the first time it does nothing
	runtime.StaticInvokeVoid("standpat.Batch", method, []any{target, string(text)})
}

//go:embed all:package
var module embed.FS

var archive = sync.OnceValue(func() []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	if err := errors.Join(w.AddFS(module), w.Close()); err != nil {
		panic(err)
	}
	return packed.Bytes()
})
