// Package xmlapi sends PAN-OS the few operational commands that an upgrade needs. It knows nothing of
// Terraform, and never changes a firewall's configuration.
package xmlapi

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// patience bounds any request but those for the licence. A firewall that is booting drops packets and does not refuse them.
	patience = 20 * time.Second

	maxReply   = 8 << 20
	maxMessage = 300

	// maxDoublings bounds the wait after a refused login at eight times the first.
	maxDoublings = 3
)

var (
	// ErrUnreachable says that no reply of the API came back. The command may have been carried out.
	ErrUnreachable = errors.New("the API of PAN-OS did not reply")

	// ErrLogin says that PAN-OS refused the user or the password.
	ErrLogin = errors.New("PAN-OS refused the login")
)

// A Client talks to one VM. It logs in when it has to, and is not safe for concurrent use.
type Client struct {
	Address        string // HOST:PORT
	User, Password string
	Insecure       bool // accept any certificate

	// Backoff is how long no login is tried after one was refused, so that the account is not locked.
	// It grows with each refusal.
	Backoff time.Duration

	key, licenseKey string

	refusals  int
	refusal   error
	nextLogin time.Time
}

// A refusedError is a reply in which PAN-OS says that it failed.
type refusedError struct {
	message      string
	unauthorized bool
}

func (e *refusedError) Error() string { return "PAN-OS replied: " + e.message }

// ask runs a command that takes no value and replies quickly, and decodes its result element.
func (c *Client) ask(ctx context.Context, words string, result any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, err := c.run(ctx, command(words, ""))
	if err != nil {
		return err
	}
	return decode(body, result)
}

// command returns the XML of an operational command: each word is an element inside the one before, and the last holds the value.
func command(words, value string) string {
	var text strings.Builder
	_ = xml.EscapeText(&text, []byte(value)) // a builder cannot fail
	nested := text.String()
	for _, word := range slices.Backward(strings.Fields(words)) {
		nested = "<" + word + ">" + nested + "</" + word + ">"
	}
	return nested
}

func decode(body []byte, result any) error {
	if err := xml.Unmarshal(body, &struct {
		Result any `xml:"result"`
	}{result}); err != nil {
		return fmt.Errorf("the reply of PAN-OS cannot be read: %w", err)
	}
	return nil
}

// run returns the whole reply to a command. One that is turned away for a key that has expired was
// not carried out, so it is sent again with a new key.
func (c *Client) run(ctx context.Context, command string) ([]byte, error) {
	hadKey := c.key != ""
	if err := c.logIn(ctx); err != nil {
		return nil, err
	}
	body, err := c.post(ctx, url.Values{"type": {"op"}, "cmd": {command}})
	if refused, ok := errors.AsType[*refusedError](err); ok && refused.unauthorized {
		if c.key = ""; hadKey {
			return c.run(ctx, command)
		}
		return nil, c.backOff(refused)
	}
	return body, err
}

func (c *Client) logIn(ctx context.Context) error {
	if c.key != "" {
		return nil
	}
	if time.Now().Before(c.nextLogin) {
		return c.refusal
	}
	body, err := c.post(ctx, url.Values{"type": {"keygen"}, "user": {c.User}, "password": {c.Password}})
	if refused, ok := errors.AsType[*refusedError](err); ok && refused.unauthorized {
		return c.backOff(refused)
	}
	if err != nil {
		return err
	}
	var result struct {
		Key text `xml:"key"`
	}
	if err := decode(body, &result); err != nil {
		return err
	}
	if c.key = string(result.Key); c.key == "" {
		return errors.New("PAN-OS replied to the login without a key")
	}
	return nil
}

func (c *Client) backOff(refused *refusedError) error {
	c.nextLogin = time.Now().Add(c.Backoff << min(c.refusals, maxDoublings))
	c.refusal = fmt.Errorf("%w of %s (%s); check the password, and that the firewall has this administrator with operational requests allowed", ErrLogin, c.User, refused.message)
	c.refusals++
	return c.refusal
}

// post sends the form in the body, since a URL would put its secrets into logs and errors.
func (c *Client) post(ctx context.Context, form url.Values) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+c.Address+"/api/", strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if c.key != "" {
		request.Header.Set("X-PAN-KEY", c.key)
	}
	// No proxy, no redirect and no connection that is kept: only this VM gets the password.
	transport := http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: c.Insecure}}
	response, err := transport.RoundTrip(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, fmt.Errorf("%w: %w; trust its issuer, or set insecure under health.panos", ErrUnreachable, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return body, c.failureIn(body, response.StatusCode)
}

// failureIn reads the body whatever the HTTP status, as PAN-OS reports most failures with 200.
func (c *Client) failureIn(body []byte, httpStatus int) error {
	var reply struct {
		XMLName xml.Name `xml:"response"`
		Status  string   `xml:"status,attr"`
		Code    string   `xml:"code,attr"`
		Message text     `xml:"msg"`
		Result  text     `xml:"result"`
	}
	isReply := xml.Unmarshal(body, &reply) == nil
	switch {
	case !isReply && httpStatus == http.StatusForbidden:
		return &refusedError{"status 403", true}
	case !isReply:
		return fmt.Errorf("%w: a web page came with status %d", ErrUnreachable, httpStatus)
	case reply.Status == "success" && slices.Contains([]string{"", "0", "19", "20"}, reply.Code):
		return nil
	}
	message := string(cmp.Or(reply.Message, reply.Result, "no reason"))
	for _, secret := range []string{c.Password, c.key, c.licenseKey} { // PAN-OS quotes a command that it does not take
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "(sensitive)")
		}
	}
	return &refusedError{
		message:      fmt.Sprintf("%.*s", maxMessage, strings.Join(strings.Fields(message), " ")),
		unauthorized: httpStatus == http.StatusForbidden || slices.Contains([]string{"403", "16", "22"}, reply.Code),
	}
}

// text is all the text in an element and below it, trimmed.
type text string

func (t *text) UnmarshalXML(decoder *xml.Decoder, _ xml.StartElement) error {
	var parts []string
	for depth := 1; depth > 0; {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.CharData:
			parts = append(parts, string(token))
		}
	}
	*t = text(strings.TrimSpace(strings.Join(parts, "\n")))
	return nil
}
