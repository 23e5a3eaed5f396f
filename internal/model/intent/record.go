package intent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
)

// A Record says what a firewall's VM was made from. It is the VM's description, which is written
// when the VM is created and ignored afterwards, so a VM that has none is not written to.
//
// Running VMs carry it, so its JSON can gain fields and never lose one.
type Record struct {
	WrittenBy string `json:"written_by"` // RecordAuthor
	Name      string `json:"name"`       // without the suffix
	Suffix    string `json:"redeploy"`

	// BootedWith has the [BootDigest] of each metadata value that PAN-OS read at its first boot.
	BootedWith map[string]string `json:"booted_with"`

	// Files is the [FilesDigest] of the bootstrap files that it booted from, if it had any.
	Files string `json:"files"`
}

const (
	// RecordAuthor tells a record from any other description.
	RecordAuthor = "standpat"

	// BootDigestLength is how many hex digits of a SHA-256 make a [BootDigest].
	BootDigestLength = 8
)

// BootDigest stands for a metadata value in a [Record].
func BootDigest(value string) string {
	sum := sha256.Sum256([]byte(value))
	return hex.EncodeToString(sum[:])[:BootDigestLength]
}

// ParseRecord reads the description of the VM with the given name. A record that was copied from
// another VM does not count.
func ParseRecord(description, vmName string) (Record, bool) {
	var r Record
	if json.Unmarshal([]byte(description), &r) != nil || r.WrittenBy != RecordAuthor || address.Suffixed(r.Name, r.Suffix) != vmName {
		return Record{}, false
	}
	return r, true
}

var digits = regexp.MustCompile(`\d+`)

// SuffixGoesBack reports whether the redeploy suffix to comes before from, as when an old commit is
// applied: r2 before r10, blue before blue-2, and none before any. Suffixes of different forms, such
// as blue and green, have no order.
func SuffixGoesBack(from, to string) bool {
	if to == "" {
		return from != ""
	}
	if count, counted := strings.CutPrefix(from, to+"-"); counted && digits.FindString(count) == count {
		return true
	}
	sameForm := slices.Equal(digits.Split(from, -1), digits.Split(to, -1))
	return sameForm && slices.CompareFunc(numbersIn(to), numbersIn(from), (*big.Int).Cmp) < 0
}

func numbersIn(suffix string) []*big.Int {
	var numbers []*big.Int
	for _, text := range digits.FindAllString(suffix, -1) {
		number, _ := new(big.Int).SetString(text, 10) // it is digits
		numbers = append(numbers, number)
	}
	return numbers
}
