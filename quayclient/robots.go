package quayclient

import (
	"context"
	"net/url"
	"strings"
	"time"
)

const robotRoute = orgRoute + "/robots/{robot}"

// Robot is a robot account. The methods about robots take its short name.
type Robot struct {
	// Name is the short name, without "org+".
	Name        string
	Description string
	Token       string
	// Created is in whole seconds, and zero where Quay does not know it. A new token does not change it.
	Created time.Time
	// LastAccessed is the last sign-in, to within a minute. It is zero without one, or without FEATURE_USER_LAST_ACCESSED.
	LastAccessed time.Time
	// Metadata is set by GetRobot and CreateRobot only. A value that is no string is given as JSON text.
	Metadata map[string]string
	// Teams and Repositories are set by ListRobots only. A deleted repository stays in the list for a
	// while, renamed to a UUID.
	Teams, Repositories []string
}

type robotReply struct {
	Name         string      `json:"name"`
	Description  string      `json:"description"`
	Token        string      `json:"token"`
	Created      string      `json:"created"`
	LastAccessed string      `json:"last_accessed"`
	Metadata     looseObject `json:"unstructured_metadata"`
	Teams        list[named] `json:"teams"`
	Repositories []string    `json:"repositories"`
}

func (r robotReply) complete() bool { return r.Name != "" && r.Token != "" }

func (r robotReply) robot() Robot {
	_, short, _ := strings.Cut(r.Name, "+")
	created, _ := time.Parse(time.RFC1123Z, r.Created)
	accessed, _ := time.Parse(time.RFC1123Z, r.LastAccessed)
	out := Robot{
		Name: short, Description: r.Description, Token: r.Token, Created: created.UTC(), LastAccessed: accessed.UTC(),
		Teams: convert(r.Teams, named.name), Repositories: r.Repositories,
	}
	if len(r.Metadata) > 0 {
		out.Metadata = make(map[string]string, len(r.Metadata))
		for key, value := range r.Metadata {
			out.Metadata[key] = string(value)
		}
	}
	return out
}

type listedRobotReply struct{ robotReply }

// complete asks for no token, which Quay leaves out of the list for a caller who is no admin.
func (r listedRobotReply) complete() bool {
	return r.Name != "" && r.Teams.complete() && r.Repositories != nil
}

// ListRobots lists an organization's robots with their tokens, teams and repositories. Quay takes "_" in
// the organization's name for a wildcard; foreign holds the full names of the other organizations' robots
// that it listed, and that it would delete along with this organization.
func (c *Client) ListRobots(ctx context.Context, org string) (robots []Robot, foreign []string, err error) {
	r := get(orgRoute+"/robots", org).withQuery(url.Values{"permissions": {"true"}, "token": {"true"}})
	got, err := fetchList[listedRobotReply](ctx, c, r, "robots")
	for _, item := range got {
		if strings.HasPrefix(item.Name, org+"+") {
			robots = append(robots, item.robot())
		} else {
			foreign = append(foreign, item.Name)
		}
	}
	return robots, foreign, err
}

// GetRobot reads one robot, with its token and metadata.
func (c *Client) GetRobot(ctx context.Context, org, robot string) (Robot, error) {
	got, err := fetch[robotReply](ctx, c, get(robotRoute, org, robot))
	return got.robot(), err
}

// CreateRobot creates a robot and returns it with its token. Description and metadata can never change.
func (c *Client) CreateRobot(ctx context.Context, org, robot, description string, metadata map[string]string) (Robot, error) {
	got, err := fetch[robotReply](ctx, c, put(robotRoute, org, robot).withBody(struct {
		Description string            `json:"description"`
		Metadata    map[string]string `json:"unstructured_metadata,omitempty"`
	}{description, metadata}))
	return got.robot(), err
}

// DeleteRobot deletes a robot with its memberships, grants and default permissions, and with an
// organization mirror that uses it.
func (c *Client) DeleteRobot(ctx context.Context, org, robot string) error {
	return c.write(ctx, del(robotRoute, org, robot))
}

// RegenerateRobotToken returns the robot with a new token. The old one stops working at once.
func (c *Client) RegenerateRobotToken(ctx context.Context, org, robot string) (Robot, error) {
	got, err := fetch[robotReply](ctx, c, post(robotRoute+"/regenerate", org, robot))
	return got.robot(), err
}

// ListRobotPermissions lists a robot's grants on repositories.
func (c *Client) ListRobotPermissions(ctx context.Context, org, robot string) ([]RepositoryRole, error) {
	return c.listRepositoryRoles(ctx, get(robotRoute+"/permissions", org, robot))
}

// Federation lets the holder of an OIDC token act as a robot.
type Federation struct {
	Issuer  string `json:"issuer"`
	Subject string `json:"subject"`
}

func (f Federation) complete() bool { return f.Issuer != "" && f.Subject != "" }

// GetRobotFederations reads a robot's federations.
func (c *Client) GetRobotFederations(ctx context.Context, org, robot string) ([]Federation, error) {
	return fetch[list[Federation]](ctx, c, get(robotRoute+"/federation", org, robot))
}

// SetRobotFederations replaces a robot's federations.
func (c *Client) SetRobotFederations(ctx context.Context, org, robot string, federations []Federation) error {
	return c.write(ctx, post(robotRoute+"/federation", org, robot).withBody(append([]Federation{}, federations...)))
}
