// Package escape keeps users' text from acting as markup, terminal control, shell syntax or a
// Terraform template in what standpat writes.
package escape

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Terminal spells out whatever could move the cursor, start a line or turn the text around.
func Terminal(s string) string {
	var b strings.Builder
	for _, r := range s {
		if unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

var tame = regexp.MustCompile(`^[\pL\pN "'+,./:=@\[\]_{}-]+$`)

// Tame reports whether s is safe between backticks, wherever the report is pasted.
func Tame(s string) bool { return tame.MatchString(s) }

// Code returns Markdown that shows s, which must be printable, as code.
func Code(s string) string {
	if Tame(s) {
		return "`" + s + "`"
	}
	var b strings.Builder
	for _, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "&#%d;", r)
		}
	}
	return "<code>" + b.String() + "</code>"
}

// A spreadsheet that parts cells by semicolons starts a new one after each.
var formula = regexp.MustCompile(`(^|;)([ "]*[-=+@＝＋－＠])`)

// Cell returns s as a cell of a CSV file that no spreadsheet takes for a formula.
func Cell(s string) string { return formula.ReplaceAllString(Terminal(s), "$1'$2") }

var bare = regexp.MustCompile(`^[\w./-]+$`)

// Shell returns s as one word of a command that the user is to run.
func Shell(s string) string {
	if bare.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
