package intent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// A Template is one OneFlow service template.
type Template struct {
	Version string `json:"version,omitempty"` // of OpenNebula
}

// A Service is one OneFlow service as it is wanted.
type Service struct {
	Template string `json:"template,omitempty"` // its key, if it is in this stack
	Version  string `json:"version,omitempty"`  // of OpenNebula
	Name     string `json:"name"`               // without the suffix
	Suffix   string `json:"suffix,omitempty"`

	// Content is what a redeploy would start from, and Digest is its digest.
	Content Content `json:"content,omitempty"`
	Digest  string  `json:"digest,omitempty"`

	// PartialDigest says that there are secrets or references, whose changes the digest cannot show.
	PartialDigest bool `json:"partial_digest,omitempty"`

	RedeployOnChange bool `json:"redeploy_on_change,omitempty"`

	Scale      map[string]int `json:"scale,omitempty"`        // the size that a role is kept at
	MayBeEmpty bool           `json:"may_be_empty,omitempty"` // the config allows it to have no VMs

	DeleteFirst  bool   `json:"delete_first,omitempty"`  // it has overlap: false
	FixedAddress string `json:"fixed_address,omitempty"` // a clause that names one, if it has any
}

// The keys of a service's extra_template, which is written when the service starts and ignored
// afterwards. An adopted service has neither, and one from the first release has only the digest.
const (
	DigestKey = "standpat_digest"
	RecordKey = "standpat_record"
)

// A ServiceRecord says what a running service was started from. Its JSON can gain fields and never lose one.
type ServiceRecord struct {
	Suffix  string  `json:"redeploy"`
	Content Content `json:"content"`
}

func (r ServiceRecord) String() string {
	text, _ := json.Marshal(r) // the content was JSON
	return string(text)
}

// ParseServiceRecord reads what stands under [RecordKey].
func ParseServiceRecord(text string) (r ServiceRecord, ok bool) {
	err := json.Unmarshal([]byte(text), &r)
	return r, err == nil && r.Content != nil
}

// Content is a service's template with its inputs, networks and sizes in it, as a JSON object.
// [Unknown] stands for each secret and reference: their values are not known, and a CDKTF token's
// number changes with unrelated code.
type Content map[string]any

// Unknown is a secret with no name.
var Unknown = token.Secret("")

// NewContent returns a copy of a JSON object as [Content]. If it holds an [Unknown], partial is set.
func NewContent(object map[string]any, withReferences bool) (c Content, partial bool) {
	masked := jsontree.MapTexts(object, func(text string) string {
		var b strings.Builder
		for _, part := range token.Split(text, withReferences) {
			partial = partial || part.Text == ""
			b.WriteString(cmp.Or(part.Text, Unknown))
		}
		return b.String()
	})
	return masked.(map[string]any), partial
}

// UnmarshalJSON keeps numbers as they were written, which the digest depends on.
func (c *Content) UnmarshalJSON(text []byte) error {
	return jsontree.Decode(text, (*map[string]any)(c))
}

const digestLength = 12

// Digest returns a hash of c. It stands in users' states and addresses, so it can never change.
func (c Content) Digest() string {
	hash := sha256.New()
	encode(hash, map[string]any(c))
	return hex.EncodeToString(hash.Sum(nil))[:digestLength]
}

// encode has an encoding of its own, because Go's JSON output has changed between releases.
func encode(w io.Writer, value any) {
	switch v := value.(type) {
	case string:
		fmt.Fprint(w, "(")
		for _, part := range token.Split(v, false) {
			fmt.Fprintf(w, "%d:%s", len(part.Text), part.Text)
		}
		fmt.Fprint(w, ")")
	case []any:
		fmt.Fprint(w, "[")
		for _, item := range v {
			encode(w, item)
		}
		fmt.Fprint(w, "]")
	case map[string]any:
		fmt.Fprint(w, "{")
		for _, key := range slices.Sorted(maps.Keys(v)) {
			encode(w, key)
			encode(w, v[key])
		}
		fmt.Fprint(w, "}")
	default:
		fmt.Fprintf(w, "%v;", cmp.Or[any](v, "null"))
	}
}
