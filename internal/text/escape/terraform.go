package escape

import (
	"fmt"
	"regexp"
	"strings"
)

// Text passes two readers on its way to the API. CDKTF replaces whatever looks like one of its
// tokens, and Terraform then reads every string, keys included, as a template.

var (
	templates = strings.NewReplacer("${", "$${", "%{", "%%{")

	// CDKTF's number tokens are the doubles near -1.9e+289.
	numberToken = regexp.MustCompile(`-[\d.]+e\+?\d{3}|-[\d.]{190,}e`)
)

// Terraform returns the Terraform template that gives text.
func Terraform(text string) string {
	// Doubling the sign is the readable way, but Terraform misreads it after another one, or after a CR.
	if LooksLikeToken(text) || strings.Contains(text, "$${") || strings.Contains(text, "%%{") || strings.Contains(text, "\r") {
		return Opaque(text)
	}
	return templates.Replace(text)
}

// LooksLikeToken reports whether CDKTF could take text for a token.
func LooksLikeToken(text string) bool {
	return strings.Contains(text, "TfToken[") || strings.HasSuffix(text, " Map Token Value") || numberToken.MatchString(text)
}

// Opaque returns a template that gives text, and in which neither reader finds anything.
func Opaque(text string) string { return "${" + HCL(text) + "}" }

// HCL returns text as an HCL string literal.
func HCL(text string) string {
	hideSign := numberToken.MatchString(text)
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range text {
		if r < ' ' || strings.ContainsRune(`"\$%{}`, r) || hideSign && r == '-' {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// TokensInJSON returns the same JSON text with nothing in it that CDKTF could take for a token.
// It serves a variable's default, which Terraform does not read as a template.
func TokensInJSON(text string) string {
	text = strings.ReplaceAll(text, "{TfToken[", `\u007bTfToken[`)
	return numberToken.ReplaceAllStringFunc(text, func(number string) string { return `\u002d` + number[1:] })
}
