package balancer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const scope = "https://www.googleapis.com/auth/cloud-platform"

// logIn gets a token unless the last one is still good. An upgrade can outlast several.
func (c *Client) logIn(ctx context.Context) (*oauth2.Token, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.token.Valid() {
		return c.token, nil
	}
	source, err := c.ownTokens(ctx)
	if err != nil {
		return nil, err
	}
	token, err := source.Token()
	if account := c.Getenv("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"); err == nil && account != "" {
		token, err = c.impersonate(ctx, token, account)
	}
	c.token = token
	return token, err
}

// ownTokens looks where the provider does, in its order.
func (c *Client) ownTokens(ctx context.Context) (oauth2.TokenSource, error) {
	if token := c.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"); token != "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: strings.TrimSpace(string(c.fileOrText(token)))}), nil
	}
	for _, name := range []string{"GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"} {
		if value := c.Getenv(name); value != "" {
			source, err := tokensFrom(ctx, c.fileOrText(value))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			return source, nil
		}
	}
	return google.DefaultTokenSource(ctx, scope)
}

// fileOrText reads a setting that holds either a path or the content itself.
func (c *Client) fileOrText(value string) []byte {
	file := value
	if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
		file = filepath.Join(c.Getenv("HOME"), rest)
	}
	if content, err := os.ReadFile(file); err == nil {
		return content
	}
	return []byte(value)
}

func tokensFrom(ctx context.Context, keyFile []byte) (oauth2.TokenSource, error) {
	var key struct{ Type google.CredentialsType }
	if json.Unmarshal(keyFile, &key) != nil { // its error could quote the key
		return nil, errors.New("it is neither a key in JSON nor the path of one; correct it")
	}
	credentials, err := google.CredentialsFromJSONWithType(ctx, keyFile, key.Type, scope)
	if err != nil {
		return nil, err
	}
	return credentials.TokenSource, nil
}

func (c *Client) impersonate(ctx context.Context, own *oauth2.Token, account string) (*oauth2.Token, error) {
	endpoint := cmp.Or(c.Getenv("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"), "https://iamcredentials.googleapis.com/v1/")
	method := strings.TrimSuffix(endpoint, "/") + "/projects/-/serviceAccounts/" + url.PathEscape(account) + ":generateAccessToken"
	var reply struct {
		AccessToken string
		ExpireTime  time.Time
	}
	if err := post(ctx, own, method, map[string]any{"scope": []string{scope}}, &reply); err != nil {
		return nil, fmt.Errorf("acting as %s: %w", account, err)
	}
	return &oauth2.Token{AccessToken: reply.AccessToken, Expiry: reply.ExpireTime}, nil
}
