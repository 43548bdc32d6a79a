package quayclient

import "context"

const applicationsRoute = orgRoute + "/applications"

// Application is an OAuth application. Its name need not be unique.
type Application struct {
	// ClientID and ClientSecret are chosen by Quay.
	ClientID       string `json:"client_id,omitempty"`
	ClientSecret   string `json:"client_secret,omitempty"`
	Name           string `json:"name"`
	Description    string `json:"description"`
	ApplicationURI string `json:"application_uri"`
	RedirectURI    string `json:"redirect_uri"`
	AvatarEmail    string `json:"avatar_email,omitempty"`
}

func (a Application) complete() bool { return a.ClientID != "" }

func (a Application) settings() Application {
	a.ClientID, a.ClientSecret = "", ""
	return a
}

// ListApplications lists an organization's applications, with their secrets.
func (c *Client) ListApplications(ctx context.Context, org string) ([]Application, error) {
	return fetchList[Application](ctx, c, get(applicationsRoute, org), "applications")
}

// CreateApplication returns the new application with its client ID and secret. A repeat makes a duplicate.
func (c *Client) CreateApplication(ctx context.Context, org string, app Application) (Application, error) {
	return fetch[Application](ctx, c, post(applicationsRoute, org).withBody(app.settings()))
}

// UpdateApplication replaces all settings of the application with app.ClientID; an empty field is cleared.
func (c *Client) UpdateApplication(ctx context.Context, org string, app Application) error {
	return c.write(ctx, put(applicationsRoute+"/{id}", org, app.ClientID).withBody(app.settings()))
}

// DeleteApplication deletes an application, which revokes the tokens that it issued.
func (c *Client) DeleteApplication(ctx context.Context, org, clientID string) error {
	return c.write(ctx, del(applicationsRoute+"/{id}", org, clientID))
}
