package text

import "testing"

func TestDecodeAndEncodeLike(t *testing.T) {
	for data, want := range map[string]string{
		"":                        "",
		"aé":                      "aé",
		"\uFEFFaé":                "aé",
		"\xff\xfea\x00\xe9\x00":   "aé",
		"\xfe\xff\x00a\x00\xe9":   "aé",
		"\uFEFFa stray \xe9 byte": "a stray \xe9 byte",
	} {
		if got := string(Decode([]byte(data))); got != want {
			t.Errorf("Decode(%q) = %q, want %q", data, got, want)
		}
		if got, err := EncodeLike([]byte(data), want); err != nil || string(got) != data {
			t.Errorf("EncodeLike(%q, %q) = %q, %v", data, want, got, err)
		}
	}
}
