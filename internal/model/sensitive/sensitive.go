// Package sensitive is the one list of what is taken for a secret though nobody marked it as one.
// It judges names and text, and knows nothing of plans, states or configs.
package sensitive

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

// A report hides all that stands under a name with one of these, whatever its - and _. What is
// hidden goes into refusal IDs, so the two lists cannot change; a new word goes into otherWords.
var (
	commonWords = regexp.MustCompile(`(?i)passw|secret|token|credential|authcode|pinvalue|(api|auth|private|raw|encrypted)key`)
	containers  = regexp.MustCompile(`(?i)(startup|shutdown|start)script|userdata|extratemplate|(inputs|attrs)values`)
)

var (
	otherWords = regexp.MustCompile(`(?i)passphrase|phash|private key|(access|licen[cs]e|shared|encryption)[-_]?key`)
	// These are too short to look for in anything but a name.
	abbreviations = regexp.MustCompile(`(?i)(pass|pwd|psk|(^|[^a-z])pw)($|[^a-z])`)
	// These have a word of the lists in them, and name no secret.
	lookalikes = regexp.MustCompile(`(?i)bypass|compass|pass[-_]?through|iphash|key[-_]?(id|name|sha256)$`)

	// A password in a URL, or a key in PEM.
	credentials = regexp.MustCompile(`://[^/\s:@]*:[^/\s@$][^/\s@]*@|PRIVATE KEY-----`)
	// A switch, such as CONTEXT's TOKEN=YES, a small number, or a placeholder, such as $PASSWORD.
	harmless = regexp.MustCompile(`^(?i:|yes|no|true|false|\d{1,4}|\$\w+|\$\{[\w.]+\})$`)

	assignment = regexp.MustCompile(`([\w-]+)["']?\s*=\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|([^\s,\[\]"']+))`)
	// As in JSON and YAML. These may nest, so each name is looked at by itself.
	label   = regexp.MustCompile(`([\w-]+)["']?\s*[=:|]`)
	squeeze = strings.NewReplacer("-", "", "_", "")
)

// Secret reports whether value is a secret by its key, which may be empty, or has one inside it.
func Secret(key, value string) bool {
	switch {
	case harmless.MatchString(value):
		return false
	case namesSecret(key), credentials.MatchString(value):
		return true
	}
	if decoded, err := base64.StdEncoding.DecodeString(value); err == nil && Secret("", string(decoded)) {
		return true
	}
	_, found := Assigned(value)
	return found
}

func namesSecret(key string) bool {
	rest := lookalikes.ReplaceAllString(key, " ")
	return commonWords.MatchString(squeeze.Replace(key)) || otherWords.MatchString(rest) || abbreviations.MatchString(rest)
}

// Assigned finds NAME=SECRET in a script or in OpenNebula's template syntax.
func Assigned(text string) (name string, found bool) {
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		if Secret(match[1], strings.Join(match[2:], "")) {
			return match[1], true
		}
	}
	return "", false
}

// Mentioned reports whether text so much as speaks of a secret, as a script that passes one on may.
func Mentioned(text string) bool {
	return commonWords.MatchString(squeeze.Replace(text)) || otherWords.MatchString(text)
}

// Hidden reports whether a report leaves out the value under key: a secret, and also what often
// holds one, such as a script. Give an empty value for a list or a map, and an empty key if there is none.
func Hidden(key, value string) bool {
	return hiddenName(key) || Secret(key, value) ||
		slices.ContainsFunc(label.FindAllStringSubmatchIndex(value, -1), func(at []int) bool {
			name, rest := value[at[2]:at[3]], strings.TrimLeft(value[at[1]:], ` "'`)
			return hiddenName(name) || namesSecret(name) && !harmless.MatchString(firstWord(rest))
		})
}

func hiddenName(key string) bool {
	key = squeeze.Replace(key)
	return commonWords.MatchString(key) || containers.MatchString(key)
}

func firstWord(text string) string {
	if end := strings.IndexAny(text, " \t\r\n,\"'"); end >= 0 {
		return text[:end]
	}
	return text
}

// A misspelt key does nothing for PAN-OS, but its value is as secret.
const bootstrapKeys = `(?:auth[-_]?codes?|(?:vm[-_])?auth[-_]?key|vm[-_]series[-_]auto[-_]registration[-_]pin[-_]value)`

var (
	bootstrapKey     = regexp.MustCompile(`(?i)^` + bootstrapKeys + `$`)
	bootstrapSetting = regexp.MustCompile(`(?i)\b` + bootstrapKeys + `["']?[ \t]*[=:][ \t]*["']?\w`)
)

// BootstrapKey reports whether key is certain to hold a secret, as one of PAN-OS's own bootstrap options.
func BootstrapKey(key string) bool { return bootstrapKey.MatchString(key) }

// SetsBootstrapKey reports whether text gives such a key a value, as an init-cfg.txt or a script may.
func SetsBootstrapKey(text string) bool {
	return strings.ContainsAny(text, "=:") && bootstrapSetting.MatchString(text)
}
