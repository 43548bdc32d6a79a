// Package quaytest simulates Quay's REST API for tests, demos and benchmarks.
//
// A [Quay] keeps state and has the quirks of the real registry: a dead token reads as an empty organization, a second
// POST makes a duplicate, an unknown path below a repository is taken for a nested repository. Its own tests replay
// exchanges recorded from Quay 3.18.0 and 3.14.1. It shares no code with the client that it is there to check.
//
//	quay := quaytest.New(quaytest.Options{})
//	quay.Inject(quaytest.Fault{Method: "POST", Path: "/api/v1/repository", Kind: quaytest.DropAfter})
//
//	run(quay.Client(), quaytest.URL, quay.AdminToken()) // the code under test
//
//	acme, _ := quay.Snapshot("acme")
//	fmt.Println(acme.Repositories["web"].TeamGrants, len(quay.Requests().Writes()))
//
// A Quay is an [net/http.Handler] and an [net/http.RoundTripper]: [Quay.Start] and [Quay.StartTLS] put it on a socket, and
// [Quay.Client] needs none. [Quay.Do] makes the changes that a person would make by hand. All methods are safe for
// concurrent use, also from a fault's callbacks. Ids and tokens come from a fixed seed, so that runs repeat.
//
// The users admin (a superuser), other, alice, bob and carol exist from the start; see [Quay.Token] and [Password].
//
// Images have tags and a size but no content, there are no avatars or builds, and no other host is ever contacted. Quay's background
// workers run only on request: see [Quay.RunPruner], [Quay.RunMirrors], [Quay.CollectGarbage] and [Quay.SyncTeams].
package quaytest
